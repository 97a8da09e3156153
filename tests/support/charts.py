"""Renders the chart with a real Helm."""

import json
import subprocess

import yaml

from support.kubernetes import CHART
from support.servers import HELM


def helm(*arguments, **values):
    given = json.dumps({"image": {"repository": "example.org/vandalwatch"}} | values)
    command = [HELM, *arguments, CHART, "--values", "-", "--namespace", "patrol"]
    return subprocess.run(command, input=given, capture_output=True, text=True)


def render(*flags, release="vandalwatch", **values):
    """The objects by kind, and then by name without the release's."""
    done = helm("template", *flags, release, **values)
    assert (done.returncode, done.stderr) == (0, "")
    objects = {}
    for each in filter(None, yaml.safe_load_all(done.stdout)):
        of_kind, name = (
            objects.setdefault(each["kind"], {}),
            each["metadata"]["name"].removeprefix(f"{release}-"),
        )
        assert name not in of_kind
        of_kind[name] = each
    return objects


def pods(objects):
    """Every pod and template of pods, by its component."""
    owners = (
        each for kind in ("Deployment", "StatefulSet", "Job") for each in objects.get(kind, {}).values()
    )
    found = [*(each["spec"]["template"] for each in owners), *objects["Pod"].values()]
    return {each["metadata"]["labels"]["app.kubernetes.io/component"]: each for each in found}
