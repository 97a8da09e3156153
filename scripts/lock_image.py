"""Writes docker/requirements.txt: all that the image installs, at the versions that pip picks today."""

import json
import subprocess
import sys
from pathlib import Path

PIP = [sys.executable, "-m", "pip", "install", "--quiet", "--dry-run", "--ignore-installed", "--report", "-"]
ALSO = ["async-timeout"]  # The Redis client needs it before Python 3.11.3, and Debian 12 has 3.11.2.
HEADING = "# Written by `make lock`, for Python 3.11 on Linux. torch.txt has the rest.\n"

report = subprocess.check_output([*PIP, "-c", "constraints.txt", "-r", "docker/torch.txt", ".", *ALSO])
packages = (each["metadata"] for each in json.loads(report)["install"])
versions = {each["name"].lower().replace("_", "-"): each["version"] for each in packages}
pins = (f"{name}=={versions[name]}\n" for name in sorted(versions.keys() - {"vandalwatch", "torch"}))
Path("docker/requirements.txt").write_text(HEADING + "".join(pins))
