# A restarted container would take the last one's process id for a server that still runs.
export HOME=/tmp/torchserve TEMP=/tmp/torchserve TMPDIR=/tmp/torchserve
rm -rf "$HOME" && mkdir "$HOME" && cd "$HOME"
# Only inference leaves the pod. Its own tokens are random and expire, so scoring could not know them.
cat >config.properties <<SETTINGS
inference_address=http://$LISTEN_ADDRESS:8080
management_address=http://127.0.0.1:8081
metrics_address=http://127.0.0.1:8082
grpc_inference_address=127.0.0.1
grpc_management_address=127.0.0.1
allowed_urls=file:///tmp/.*
disable_system_metrics=true
number_of_gpu=0
vmargs=-Xmx256m
SETTINGS
# Its default is several lines for each request, in files too.
cat >log4j2.xml <<SETTINGS
<Configuration><Appenders><Console name="out"/></Appenders>
<Loggers><Root level="warn"><AppenderRef ref="out"/></Root><Logger name="MODEL_LOG" level="info">
<RegexFilter regex="Backend received inference.*" onMatch="DENY" onMismatch="NEUTRAL"/></Logger></Loggers></Configuration>
SETTINGS
trap exit TERM
torchserve --start --foreground --no-config-snapshots --disable-token-auth --enable-model-api \
  --model-store /tmp --ts-config config.properties --log-config log4j2.xml &
wait
