"""Real Valkey or Redis, TorchServe and Prometheus, on loopback."""

import json
import os
import shutil
import subprocess
import sys
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path

import httpx2
import pytest

from support.inputs import ROOT
from support.processes import eventually, free_ports, listens

_REQUIRED = "VANDALWATCH_TEST_SERVERS" in os.environ
_BROKER = shutil.which("valkey-server") or shutil.which("redis-server")
HELM = shutil.which("helm") or shutil.which("helm", path=ROOT / ".tools" / "bin")

needs_broker = pytest.mark.skipif(not (_BROKER or _REQUIRED), reason="needs valkey-server or redis-server")
needs_prometheus = pytest.mark.skipif(
    not (shutil.which("prometheus") or _REQUIRED), reason="needs Prometheus"
)
needs_helm = pytest.mark.skipif(not (HELM or _REQUIRED), reason="needs Helm")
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
def torchserve(store, folder, *flags):
    """Serves every archive in the store. Gives two URLs; its tokens are in `key_file.json` in the folder."""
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
        *("--python", sys.executable, "-f", folder / "config.properties", "-ncs", *flags),
    ]
    with _listening(command, inference, cwd=folder):
        yield settings["inference_address"], settings["management_address"]


@contextmanager
def prometheus(folder, job, ports, rules):
    """Scrapes the ports every second. Gives a function that calls its API."""
    (port,) = free_ports(1)
    scraped = {"job_name": job, "static_configs": [{"targets": [f"127.0.0.1:{each}" for each in ports]}]}
    periods = {"scrape_interval": "1s", "evaluation_interval": "1s"}
    settings = {"global": periods, "scrape_configs": [scraped], "rule_files": [str(rules)]}
    (folder / "prometheus.yml").write_text(json.dumps(settings))
    command = ["prometheus", "--config.file=prometheus.yml", "--storage.tsdb.path=data", "--log.level=error"]
    with (
        _listening([*command, f"--web.listen-address=127.0.0.1:{port}"], port, cwd=folder),
        httpx2.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False, timeout=60) as client,
    ):
        eventually(lambda: client.get("/-/ready").is_success)

        def ask(path, **query):
            answer = client.get(f"/api/v1/{path}", params=query).json()
            assert answer["status"] == "success", (query, answer)
            return answer["data"]

        yield ask
