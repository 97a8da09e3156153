"""What can be known of the chart and the image without a cluster."""

import re
import tomllib
from base64 import b64decode
from functools import cache

import kubernetes_validate
import pytest
import yaml
from packaging.utils import canonicalize_name

from support.charts import helm, pods, render
from support.inputs import ROOT
from support.kubernetes import CHART
from support.servers import needs_helm
from vandalwatch.runtime.settings import Settings, load_settings
from vandalwatch.runtime.tokens import Caller, Role, read_tokens
from vandalwatch.targets import SERVICES, WORKER

pytestmark = needs_helm

PATROL = {"namespaceSelector": {"matchLabels": {"team": "patrol"}}}
WIKI = {"namespaceSelector": {"matchLabels": {"team": "wiki"}}}
SETUPS = {
    "default": {},
    "everything": {
        "sources": ["enwiki", "ours=https://wiki.example.org/w/api.php"],
        "contact": "ops@example.org",
        "botPasswordsSecret": "bots",
        "settings": {
            "REQUESTS_PER_MINUTE": 6_000_000,
            "RETRAIN_HOURS": 0,
            "TRUSTED_GROUPS": ["bot", "$(HOME): x"],
        },
        "tls": {"enabled": True, "extraHosts": ["patrol.example.org", "192.0.2.7"]},
        "torchserve": {"enabled": True},
        "autoscaling": {"enabled": True},
        "ingress": {"enabled": True, "host": "patrol.example.org", "tlsSecret": "public", "className": "any"},
        "service": {"type": "LoadBalancer"},
        "networkPolicy": {"gatewayFrom": [PATROL], "metricsFrom": [PATROL], "scoresFrom": [WIKI]},
        "console": {
            "hosts": ["inner.example.org"],
            "ingress": {"enabled": True, "host": "review.example.org"},
        },
        "openScores": {"enabled": True},
        "services": {"scoring": {"nodeSelector": {"pool": "scoring"}}},
        "nodeSelector": {"pool": "all"},
        "tolerations": [{"operator": "Exists"}],
        "imagePullSecrets": [{"name": "registry"}],
        "podLabels": {"app.kubernetes.io/component": "theirs", "team": "patrol"},
        "extraEnv": [{"name": "HTTPS_PROXY", "value": "http://proxy:3128"}],
        "extraVolumes": [{"name": "extra", "emptyDir": {}}],
        "extraVolumeMounts": [{"name": "extra", "mountPath": "/extra"}],
    },
    "external": {
        "postgresql": {"urlSecret": "database", "urlSecretKey": "uri"},
        "valkey": {"urlSecret": "broker"},
        "tokens": {"existingSecret": "ours"},
        "tls": {"enabled": True, "existingSecret": "issued"},
    },
    "no broker": {"valkey": {"enabled": False}, "postgresql": {"passwordSecret": "ours"}},
    "maintenance": {"maintenance": True, "autoscaling": {"enabled": True}, "torchserve": {"enabled": True}},
}
each_setup = pytest.mark.parametrize("setup", SETUPS)


@cache
def rendered(setup):
    return render(**SETUPS[setup])


def walk(value):
    if isinstance(value, dict):
        yield value
        value = list(value.values())
    for each in value if isinstance(value, list) else ():
        yield from walk(each)


@each_setup
def test_it_passes_helms_lint_and_the_schemas_of_the_oldest_and_a_recent_kubernetes(setup):
    linted = helm("lint", "--strict", **SETUPS[setup])
    assert linted.returncode == 0, linted.stdout
    for of_kind in rendered(setup).values():
        for each in of_kind.values():
            assert kubernetes_validate.validate(each, "1.37", strict=True)
        assert kubernetes_validate.validate(each, "1.27", strict=True)


@each_setup
def test_every_pod_is_restricted_and_has_a_read_only_root_and_limits(setup):
    for pod in pods(rendered(setup)).values():
        spec, context = pod["spec"], pod["spec"]["securityContext"]
        assert (context["runAsNonRoot"], context["seccompProfile"]) == (True, {"type": "RuntimeDefault"})
        assert context["runAsUser"] > 0
        assert (spec["automountServiceAccountToken"], spec["enableServiceLinks"]) == (False, False)
        assert all(volume.keys() & {"secret", "emptyDir"} for volume in spec.get("volumes", ()))
        for container in spec["containers"]:
            assert container["securityContext"] == {
                "allowPrivilegeEscalation": False,
                "readOnlyRootFilesystem": True,
                "capabilities": {"drop": ["ALL"]},
            }
            assert [each.keys() for each in container["resources"].values()] == [{"cpu", "memory"}] * 2


@each_setup
def test_pods_ask_only_for_secrets_that_the_chart_makes_or_the_operator_names(setup):
    objects, wanted = rendered(setup), set()
    for each in walk(list(pods(objects).values())):
        if "secretKeyRef" in each:
            wanted.add((each["secretKeyRef"]["name"], each["secretKeyRef"]["key"]))
        wanted |= {
            (each["secretName"], item["key"]) for item in each.get("items", ()) if "secretName" in each
        }
    made = {
        (f"vandalwatch-{name}", key)
        for name, each in objects.get("Secret", {}).items()
        for key in each["data"]
    }
    assert wanted - made == {
        "everything": {("bots", "bot-passwords")},
        "no broker": {("ours", "password")},
        "external": {("database", "uri"), ("broker", "url"), ("ours", "tokens.txt")}
        | {("issued", key) for key in ("tls.crt", "tls.key", "ca.crt")},
    }.get(setup, set())
    assert {name for name, _ in made} <= {name for name, _ in wanted}
    assert not any(key == "ca.key" for _, key in wanted)


def test_the_services_accept_the_settings_and_the_tokens(monkeypatch, tmp_path):
    objects = render(**SETUPS["everything"], tokens={"names": {"ann": "review", "reader": "none"}})
    for name, value in objects["ConfigMap"]["settings"]["data"].items():
        assert name.removeprefix("VANDALWATCH_").lower() in Settings.model_fields
        monkeypatch.setenv(name, value)
    settings = load_settings()
    assert [source.wiki for source in settings.sources] == ["enwiki", "ours"]
    assert (settings.requests_per_minute, settings.retrain_hours) == (6_000_000, 0)
    assert settings.trusted_groups == ("bot", "$(HOME):", "x")
    assert {settings.address_of(name) for name in SERVICES} == {
        f"vandalwatch-{name}:50051" for name in SERVICES
    }
    assert (settings.http_address, settings.open_scores_address) == ("0.0.0.0:8080", "0.0.0.0:8081")
    assert {"vandalwatch-gateway", "inner.example.org", "review.example.org"} < set(settings.http_hosts)
    assert "VANDALWATCH_OPEN_SCORES_ADDRESS" not in rendered("default")["ConfigMap"]["settings"]["data"]
    assert objects["Deployment"].keys() == {*SERVICES, WORKER, "torchserve"}

    secret = {key: b64decode(value).decode() for key, value in objects["Secret"]["tokens"]["data"].items()}
    (tmp_path / "tokens").write_text(secret["tokens.txt"])
    roles = {"services": Role.ADMIN, "admin": Role.ADMIN, "ann": Role.REVIEW}
    assert read_tokens(tmp_path / "tokens") == {
        secret[name]: Caller(name, role) for name, role in roles.items()
    }
    assert render()["Secret"]["tokens"]["data"]["admin"] != objects["Secret"]["tokens"]["data"]["admin"]


def test_a_change_replaces_the_pods_that_it_concerns():
    def replaced(**values):
        before = pods(rendered("default"))
        return {name for name, pod in pods(render(**values)).items() if pod != before[name]} - {
            "migrate",
            "test",
        }

    assert replaced(services={"diffing": {"replicas": 3}}, tokens={"names": {"ann": "review"}}) == set()
    assert replaced(settings={"LOG_LEVEL": "debug"}) == {*SERVICES, WORKER}
    assert render(image={"repository": "other"})["Job"].keys() != rendered("default")["Job"].keys()


def test_an_autoscaler_owns_the_count_of_replicas_and_maintenance_stops_them_all():
    scaled = rendered("everything")["HorizontalPodAutoscaler"].keys()
    assert scaled == {"gateway", "ingestion", "diffing", "labeling", "scoring"}
    assert scaled == {
        name for name, each in rendered("everything")["Deployment"].items() if "replicas" not in each["spec"]
    }
    assert pods(rendered("maintenance")).keys() == {"postgresql", "valkey", "test"}
    assert "HorizontalPodAutoscaler" not in rendered("maintenance")


def connects(objects, caller, called, port):
    """What Kubernetes makes of the policies. A party is a component, or the labels of another namespace."""
    labels = {name: pod["metadata"]["labels"] for name, pod in pods(objects).items()}

    def selects(peer, party):
        kind, own = ("podSelector", labels[party]) if isinstance(party, str) else ("namespaceSelector", party)
        return kind in peer and peer[kind].get("matchLabels", {}).items() <= own.items()

    def lets(party, direction, side, other):
        specs = (each["spec"] for each in objects["NetworkPolicy"].values())
        own = [spec for spec in specs if selects(spec, party) and direction.title() in spec["policyTypes"]]
        return not own or any(
            ("ports" not in rule or port in [each["port"] for each in rule["ports"]])
            and (not rule.get(side) or any(selects(peer, other) for peer in rule[side]))
            for spec in own
            for rule in spec.get(direction, ())
        )

    return lets(caller, "egress", "to", called) and lets(called, "ingress", "from", caller)


def test_the_network_policies_allow_the_calls_that_the_code_makes_and_no_others():
    objects = rendered("everything")
    needed = {(name, "postgresql") for name in (*SERVICES, WORKER, "migrate")}
    needed |= {(WORKER, "valkey"), ("scoring", "torchserve")} | {(name, "gateway") for name in pods(objects)}
    for name in SERVICES:
        code = "".join(path.read_text() for path in (ROOT / "services" / "vandalwatch" / name).glob("*.py"))
        needed |= {(name, peer) for peer in re.findall(r'context\.peer\("(\w+)"\)', code)}
    ports = {
        name: each["spec"]["ports"][0]["port"]
        for name, each in objects["Service"].items()
        if name not in ("metrics", "scores")
    }
    assert {
        (a, b) for a in pods(objects) for b, port in ports.items() if connects(objects, a, b, port)
    } == needed

    team, stranger = {"team": "patrol"}, {"team": "other"}
    assert {name for name, port in ports.items() if connects(objects, team, name, port)} == {"gateway"}
    assert {name for name in pods(objects) if connects(objects, team, name, 9090)} == {*SERVICES, WORKER}
    assert not any(
        connects(objects, stranger, name, port)
        for name in pods(objects)
        for port in (50051, 8080, 8081, 9090)
    )
    for party, port in ((team, 8080), ({"team": "wiki"}, 8081)):
        assert [each for each in (8080, 8081) if connects(objects, party, "gateway", each)] == [port]
    assert [connects(rendered("default"), stranger, "gateway", n) for n in (50051, 8080, 8081)] == [
        True,
        True,
        False,
    ]
    assert all(connects(objects, name, stranger, 53) for name in pods(objects))
    assert {name for name in pods(objects) if connects(objects, name, stranger, 443)} == {"ingestion"}
    assert all(
        connects(rendered("external"), name, stranger, 6432) for name in (*SERVICES, WORKER, "migrate")
    )


def test_the_operators_objects_come_when_the_cluster_knows_them():
    assert not rendered("default").keys() & {"ServiceMonitor", "PrometheusRule"}
    chosen = {"labels": {"release": "stack"}, "disabledAlerts": ["VandalwatchSourceSilent"]}
    objects = render(
        "--api-versions", "monitoring.coreos.com/v1", monitoring=chosen | {"runbookUrl": "https://r"}
    )
    monitor, rule, service = (
        objects["ServiceMonitor"]["metrics"],
        objects["PrometheusRule"]["alerts"],
        objects["Service"]["metrics"],
    )
    assert monitor["metadata"]["labels"]["release"] == rule["metadata"]["labels"]["release"] == "stack"
    assert monitor["spec"]["selector"]["matchLabels"].items() <= service["metadata"]["labels"].items()
    assert monitor["spec"]["endpoints"][0]["port"] == service["spec"]["ports"][0]["name"]
    scraped = service["spec"]["selector"].items()
    assert {name for name, pod in pods(objects).items() if scraped <= pod["metadata"]["labels"].items()} == {
        *SERVICES,
        WORKER,
    }
    alerts = {each["alert"]: each for each in walk(rule) if "alert" in each}
    assert "VandalwatchSourceSilent" not in alerts
    assert alerts["VandalwatchScoreDrift"]["annotations"]["runbook_url"] == "https://r#vandalwatchscoredrift"
    assert objects["ConfigMap"]["dashboards"]["metadata"]["labels"]["grafana_dashboard"] == "1"
    assert objects["ConfigMap"]["dashboards"]["data"] == {
        path.name: path.read_text() for path in CHART.glob("dashboards/*")
    }


def test_long_release_names_give_short_and_different_names():
    one, other = (render(release=f"{'long-' * 10}{end}") for end in "ab")
    assert not one["Service"].keys() & other["Service"].keys()
    assert max(len(name) for kind in ("Service", "Job") for name in one[kind]) <= 63
    assert max(map(len, one["StatefulSet"])) <= 52


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"image": {}}, "--set image.repository="),
        ({"image": {"repository": "example.org/vandalwatch:1"}}, "/image/repository"),
        ({"image": {"repository": "x", "tag": 1.10}}, "/image/tag"),
        ({"sources": ["enwiki"]}, "--set contact="),
        ({"sources": "https://wiki.example.org/api.php,dewiki"}, "--set contact="),
        ({"sources": ["https://en.wikipedia.org/w/api.php"]}, "--set contact="),
        ({"sources": ["wiki.example.org/api.php"]}, "/sources/0"),
        ({"sources": ["https://ann:secret@wiki.example.org/api.php"]}, "/sources/0"),
        ({"source": "enwiki"}, "'source' not allowed"),
        ({"settings": {"RETENTION": 500}}, "'RETENTION' not allowed"),
        ({"settings": {"RETENTION_DAYS": 30}}, "/settings/RETENTION_DAYS"),
        ({"tokens": {"names": {"ann": "root"}}}, "/tokens/names/ann"),
        ({"tokens": {"names": {"ann admin": "read"}}}, "ann admin"),
        ({"service": {"type": "LoadBalancer"}}, "needs tls.enabled"),
        ({"ingress": {"enabled": True}}, "needs ingress.host"),
        ({"monitoring": {"prometheusOperator": True, "disabledAlerts": ["Typo"]}}, "no alert Typo"),
    ],
)
def test_wrong_values_are_refused_by_name(values, message):
    done = helm("template", "vandalwatch", **values)
    assert done.returncode == 1
    assert message in done.stderr


def test_the_table_of_values_names_each_and_the_schema_only_real_settings():
    def names(values, prefix=""):
        for key, value in values.items():
            if prefix + key in documented or not isinstance(value, dict) or not value:
                yield prefix + key
            else:
                yield from names(value, f"{prefix}{'NAME' if prefix == 'services.' else key}.")

    cells = re.findall(r"^\| (`.*?) \|", (CHART / "README.md").read_text(), re.MULTILINE)
    documented = {name for cell in cells for name in re.findall("`(.*?)`", cell)}
    assert set(names(yaml.safe_load((CHART / "values.yaml").read_text()))) == documented
    schema = yaml.safe_load((CHART / "values.schema.json").read_text())
    assert {
        name.lower() for name in schema["properties"]["settings"]["properties"]
    } < Settings.model_fields.keys()


def test_the_image_and_the_chart_have_the_versions_that_are_tested():
    def pins(*paths):
        lines = (re.findall(r"^(\S+)==([^+\s]+)", (ROOT / path).read_text(), re.MULTILINE) for path in paths)
        return {canonicalize_name(name): version for found in lines for name, version in found}

    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    direct = [canonicalize_name(re.match(r"[\w.-]+", each)[0]) for each in project["dependencies"]]
    locked, tested = pins("docker/requirements.txt", "docker/torch.txt"), pins("constraints.txt")
    assert {name: locked.get(name) for name in direct} == {name: tested[name] for name in direct}, (
        "run `make lock`"
    )
    assert yaml.safe_load((CHART / "Chart.yaml").read_text())["appVersion"] == project["version"]
