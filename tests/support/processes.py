"""Runs the command as real processes."""

import json
import os
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager
from urllib.request import urlopen

from prometheus_client.parser import text_string_to_metric_families

from vandalwatch.targets import SERVICES

COMMAND = [sys.executable, "-m", "vandalwatch"]
_GIVE_UP_S = 120  # Only so that a broken test ends.
_PORTS = iter(range(10_000 + 200 * (os.getpid() % 110), 32_768))


def eventually(condition, patience_s=_GIVE_UP_S, pause_s=0.05):
    give_up_at = time.monotonic() + patience_s
    while not (result := condition()):
        assert time.monotonic() < give_up_at, "it never happened"
        time.sleep(pause_s)
    return result


def environment(**settings):
    return os.environ | {f"VANDALWATCH_{name.upper()}": str(value) for name, value in settings.items()}


def listens(port):
    with socket.socket() as probe:
        return not probe.connect_ex(("127.0.0.1", port))


def free_ports(count):
    """From below the range that the kernel hands to outgoing connections, which could take one first.

    None is given twice, and each of the processes that run tests side by side has ports of its own.
    """
    ports = []
    for port in _PORTS:
        if not listens(port):
            ports.append(port)
        if len(ports) == count:
            return ports
    raise AssertionError("no free ports")


def exposition(port):
    with urlopen(f"http://127.0.0.1:{port}/metrics") as response:
        return response.read().decode()


def samples(text, name):
    found = (each for family in text_string_to_metric_families(text) for each in family.samples)
    return [each for each in found if each.name == f"vandalwatch_{name}"]


def metric(port, name, **labels):
    return next((each.value for each in samples(exposition(port), name) if each.labels == labels), None)


class Services:
    """`serve` processes on one database. The name "ingestion 2" starts a second replica."""

    def __init__(self, stack, database_url, log_dir, **settings):
        self._stack, self._log_dir, self.processes = stack, log_dir, {}
        self.database_url = database_url
        self.addresses = {
            name: f"127.0.0.1:{port}" for name, port in zip(SERVICES, free_ports(6), strict=True)
        }
        addresses = {f"{name}_address": address for name, address in self.addresses.items()}
        addresses["worker_address"] = "127.0.0.1:0"
        self.environment = environment(database_url=database_url, metrics_port=0, **addresses, **settings)

    def start(self, *names):
        for name in names:
            service, _, replica = name.partition(" ")
            command = [*COMMAND, "serve", service, *(["--listen", "127.0.0.1:0"] if replica else [])]
            with (self._log_dir / name).open("w") as log:
                self.processes[name] = subprocess.Popen(command, stderr=log, env=self.environment)
            self._stack.enter_context(self.processes[name])
            self._stack.callback(self.processes[name].kill)
        for name in names:
            eventually(lambda name=name: self.metrics_port(name))

    def logs(self, name):
        *whole_lines, _ = (self._log_dir / name).read_text().split("\n")
        return [json.loads(line) for line in whole_lines]

    def metric(self, name, wanted):
        return metric(self.metrics_port(name), wanted)

    def metrics_port(self, name):
        return next((line["port"] for line in self.logs(name) if line["event"] == "serving metrics"), None)


@contextmanager
def six_services(database_url, log_dir):
    with ExitStack() as stack:
        services = Services(stack, database_url, log_dir)
        services.start(*SERVICES)
        yield services
