"""Invented inputs, and the means to run and compare platforms."""

import os

# gRPC would restart its threads in each forked child, and may crash there before it has run PostgreSQL.
os.environ.setdefault("GRPC_ENABLE_FORK_SUPPORT", "0")
