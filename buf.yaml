version: v2
modules:
  - path: protos
lint:
  use:
    - STANDARD
    - COMMENTS
  ignore_only:
    # The gateway hands some calls on to ingestion unchanged, so the two share those messages.
    RPC_REQUEST_RESPONSE_UNIQUE:
      - protos/vandalwatch/v1/gateway.proto
      - protos/vandalwatch/v1/ingestion.proto
breaking:
  use:
    - FILE
