"""Starts the pod of `visitor.py`, with an admin's token."""

from pathlib import Path

from support.kubernetes import NAME

VISITOR, VISIT = "pod/visitor", ("python", "/scripts/visitor.py")


def start_visitor(release, image):
    scripts = map(Path(__file__).with_name, ("visitor.py", "wikimedia.py"))
    release.create("ConfigMap", "scripts", data={path.name: path.read_text() for path in scripts})
    token = {"secretKeyRef": {"name": f"{NAME}-tokens", "key": "admin"}}
    container = {
        "name": "visitor",
        "image": image,
        "command": [*VISIT, "wiki"],
        "env": [
            {"name": "VANDALWATCH_TOKEN", "valueFrom": token},
            {"name": "VANDALWATCH_GATEWAY_ADDRESS", "value": f"{NAME}-gateway.{release.name}.svc:50051"},
        ],
        "volumeMounts": [{"name": "scripts", "mountPath": "/scripts"}],
        "securityContext": {"allowPrivilegeEscalation": False, "capabilities": {"drop": ["ALL"]}},
    }
    spec = {
        "containers": [container],
        "volumes": [{"name": "scripts", "configMap": {"name": "scripts"}}],
        "securityContext": {"runAsNonRoot": True, "seccompProfile": {"type": "RuntimeDefault"}},
        "enableServiceLinks": False,
        "terminationGracePeriodSeconds": 0,
    }
    release.create("Pod", "visitor", spec=spec)
    release.kubectl("wait", VISITOR, "--for=condition=Ready", "--timeout=300s")


def put(release, path):
    release.kubectl("cp", path.absolute(), f"visitor:/tmp/{path.name}")
    return f"/tmp/{path.name}"
