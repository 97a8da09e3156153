"""A release of the chart in a namespace of its own, on the cluster that KUBECONFIG names."""

import json
import subprocess
import uuid
from contextlib import contextmanager

from support.inputs import ROOT
from support.processes import eventually, samples

CHART = ROOT / "charts" / "vandalwatch"
NAME = "vandalwatch"
PATIENCE_S = 900  # Only so that a broken test ends. Images may have to be pulled.
_FETCH_METRICS = (
    "import urllib.request as u; print(u.urlopen('http://127.0.0.1:9090/metrics').read().decode())"
)


def run(*command, given=b"", **options):
    done = subprocess.run(command, input=given, capture_output=True, timeout=2 * PATIENCE_S, **options)
    assert done.returncode == 0, f"{command}\n{done.stdout.decode()[-3000:]}\n{done.stderr.decode()[-3000:]}"
    return done.stdout.decode()


def until(condition):
    return eventually(condition, PATIENCE_S, pause_s=2)


def cluster_values(image, stand_in, storage_class):
    """What the chart must be told of this cluster."""

    def named(reference):
        repository, _, tag = reference.rpartition(":")
        return {"image": {"repository": repository, "tag": tag}}

    server = {"storage": {"className": storage_class}} | (named(stand_in) if stand_in else {})
    return named(image) | {"postgresql": server, "valkey": server}


class Namespace:
    def __init__(self, name):
        self.name = name

    def kubectl(self, *arguments, **options):
        return run("kubectl", "--namespace", self.name, *arguments, **options)

    def get(self, *arguments):
        found = json.loads(self.kubectl("get", *arguments, "--output", "json"))
        return found.get("items", found)

    def create(self, kind, name, **fields):
        made = {
            "apiVersion": "v1",
            "kind": kind,
            **fields,
            "metadata": {"name": name, "labels": {"name": name}},
        }
        self.kubectl("create", "--filename", "-", given=json.dumps(made).encode())

    def command(self, target, *command):
        return ["kubectl", "--namespace", self.name, "exec", "--stdin", target, "--", *map(str, command)]

    def execute(self, target, *command, given=b""):
        return run(*self.command(target, *command), given=given)


class Release(Namespace):
    def helm(self, action, *arguments, **options):
        return run(
            "helm", action, NAME, *arguments, "--namespace", self.name, f"--timeout={PATIENCE_S}s", **options
        )

    def install(self, values):
        return self._apply("install", values)

    def upgrade(self, values):
        return self._apply("upgrade", values, "--reuse-values")

    def _apply(self, action, values, *flags):
        flags += ("--values", "-", "--wait", "--wait-for-jobs")
        return self.helm(action, str(CHART), *flags, given=json.dumps(values).encode())

    def uninstall(self):
        self.helm("uninstall")
        self.kubectl("delete", "pod", f"{NAME}-test", "--ignore-not-found")
        until(lambda: not self.get("pods", "--selector", f"app.kubernetes.io/instance={NAME}"))

    def pods(self, component=None):
        """Those that are not on their way out, by name."""
        selector = f"app.kubernetes.io/{f'component={component}' if component else f'instance={NAME}'}"
        found = self.get("pods", "--selector", selector)
        return {pod["metadata"]["name"]: pod for pod in found if "deletionTimestamp" not in pod["metadata"]}

    def settle(self):
        for each in self.get("deployments,statefulsets"):
            name = f"{each['kind']}/{each['metadata']['name']}"
            self.kubectl("rollout", "status", name, f"--timeout={PATIENCE_S}s")

    def secrets(self):
        found = self.get("secrets", "--selector", f"app.kubernetes.io/instance={NAME}")
        return {each["metadata"]["name"]: each["data"] for each in found}

    def metric(self, pod, name, **labels):
        found = samples(self.execute(pod, "python", "-c", _FETCH_METRICS), name)
        return sum(each.value for each in found if labels.items() <= each.labels.items())

    def sql(self, query):
        database = f"statefulset/{NAME}-postgresql"
        return self.execute(
            database, "psql", "--no-align", "--tuples-only", NAME, "--command", query
        ).splitlines()


@contextmanager
def namespace(level, kind=Namespace):
    """`level` is the Pod Security level that it enforces."""
    made = kind(f"vandalwatch-test-{uuid.uuid4().hex[:8]}")
    run("kubectl", "create", "namespace", made.name)
    try:
        made.kubectl("label", "namespace", made.name, f"pod-security.kubernetes.io/enforce={level}")
        until(lambda: made.get("serviceaccounts"))
        yield made
    finally:
        run("kubectl", "delete", "namespace", made.name)


@contextmanager
def storage(image, volumes):
    """Gives a storage class: the cluster's default, or else so many folders on one of its nodes."""
    default = "storageclass.kubernetes.io/is-default-class"
    if any(
        each["metadata"].get("annotations", {}).get(default) == "true" for each in Namespace("").get("sc")
    ):
        yield ""
        return
    with namespace("privileged") as own:
        host = {"name": "host", "hostPath": {"path": f"/var/lib/{own.name}", "type": "DirectoryOrCreate"}}
        container = {"name": "folders", "image": image, "command": ["sleep", "infinity"]}
        container |= {
            "securityContext": {"runAsUser": 0},
            "volumeMounts": [{"name": "host", "mountPath": "/host"}],
        }
        spec = {"containers": [container], "volumes": [host], "terminationGracePeriodSeconds": 0}
        own.create("Pod", "folders", spec=spec)
        own.kubectl("wait", "pod/folders", "--for=condition=Ready", "--timeout=180s")
        names = [f"{own.name}-{number}" for number in range(volumes)]
        node, label = own.get("node", own.get("pod/folders")["spec"]["nodeName"]), "kubernetes.io/hostname"
        term = {"key": label, "operator": "In", "values": [node["metadata"]["labels"][label]]}
        try:
            for name in names:
                own.execute("folders", "mkdir", f"/host/{name}")
                spec = {
                    "storageClassName": own.name,
                    "capacity": {"storage": "20Gi"},
                    "accessModes": ["ReadWriteOnce"],
                }
                spec["local"] = {"path": f"{host['hostPath']['path']}/{name}"}
                spec["nodeAffinity"] = {"required": {"nodeSelectorTerms": [{"matchExpressions": [term]}]}}
                own.create("PersistentVolume", name, spec=spec)
            yield own.name
        finally:
            own.kubectl("delete", "persistentvolume", *names, "--ignore-not-found")
            own.execute("folders", "rm", "-rf", *(f"/host/{name}" for name in names))
