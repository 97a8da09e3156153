"""Real Valkey or Redis, and real TorchServe, on loopback."""

import os
import shutil
import subprocess
import sys
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path

import pytest

from support.processes import eventually, free_ports, listens

_REQUIRED = "VANDALWATCH_TEST_SERVERS" in os.environ
_BROKER = shutil.which("valkey-server") or shutil.which("redis-server")

needs_broker = pytest.mark.skipif(not (_BROKER or _REQUIRED), reason="needs valkey-server or redis-server")
needs_java = pytest.mark.skipif(not (shutil.which("java") or _REQUIRED), reason="TorchServe needs Java 17")


@contextmanager
def _listening(command, port, **options):
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, start_new_session=True, **options) as server:
        try:
            eventually(lambda: server.poll() is not None or listens(port))
            assert server.poll() is None
            yield server
        finally:
            os.killpg(server.pid, 9)


def broker(port, folder):
    """It keeps nothing, so leaving the block loses every message."""
    options = ["--port", str(port), "--bind", "127.0.0.1", "--save", "", "--requirepass", "invented-secret"]
    return _listening([_BROKER, *options], port, cwd=folder)


@contextmanager
def torchserve(store, folder):
    """Serves every archive in the store. Gives its URL; its token is in `key_file.json` in the folder."""
    inference, *others = free_ports(6)
    home = Path(find_spec("ts").origin).parent
    settings = {
        "inference_address": f"http://127.0.0.1:{inference}",
        "management_address": f"http://127.0.0.1:{others[0]}",
        "metrics_address": f"http://127.0.0.1:{others[1]}",
        "grpc_inference_port": others[2],
        "grpc_management_port": others[3],
        "model_store": store,
        "load_models": "all",
        "default_workers_per_model": 1,
        "disable_system_metrics": "true",
        "metrics_config": home / "configs" / "metrics.yaml",
        "number_of_gpu": 0,
    }
    (folder / "config.properties").write_text("".join(f"{key}={value}\n" for key, value in settings.items()))
    # What the `torchserve` command runs, but for its one lock file for the whole machine.
    command = [
        *("java", f"-Dmodel_server_home={home.parent}", f"-Djava.io.tmpdir={folder}"),
        *("-cp", f"{home}/frontend/*", "org.pytorch.serve.ModelServer"),
        *("--python", sys.executable, "-f", folder / "config.properties", "-ncs"),
    ]
    with _listening(command, inference, cwd=folder):
        yield settings["inference_address"]
