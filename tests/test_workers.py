"""Real worker processes, which are killed, on brokers that are killed."""

import signal
from contextlib import ExitStack
from datetime import timedelta

import psutil
import psycopg
import pytest

from support.own_wiki import WIKI, ended, feed, own_wiki
from support.processes import Services, eventually, free_ports
from support.servers import broker, needs_broker
from vandalwatch.client import JobKind, JobState, NotFoundError
from vandalwatch.domain.errors import SetupError, UnavailableError
from vandalwatch.runtime.settings import load_settings
from vandalwatch.store import jobs
from vandalwatch.worker.running import MAX_ATTEMPTS


@pytest.fixture
def stack():
    with ExitStack() as opened:
        yield opened


def job_processes(services):
    workers = (psutil.Process(each.pid) for each in services.processes.values() if each.poll() is None)
    return [child for worker in workers for child in worker.children()]


def at_work(client, job, attempt):
    eventually(lambda: (now := client.job(job.id)).attempts == attempt and "fitting" in now.step)


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_a_job_outlives_its_worker_and_its_lock_and_is_done_once(client, database_url, stack, tmp_path):
    feed(client, own_wiki(40))
    services = Services(stack, database_url, tmp_path)
    job = client.retrain(WIKI)
    assert client.retrain(WIKI).id == job.id
    services.start("worker")
    at_work(client, job, 1)
    (first,) = job_processes(services)
    assert first.nice() > psutil.Process().nice()
    services.processes["worker"].kill()
    eventually(lambda: is_gone(first))

    services.start("worker 2", "worker 3")
    at_work(client, job, 2)
    with psycopg.connect(database_url) as connection:
        connection.execute(
            "select pg_terminate_backend(pid) from pg_stat_activity where (datname, query) = (%s, 'select')",
            [connection.info.dbname],
        )
    done = ended(client, job)
    assert (done.state, done.attempts, [each.name for each in done.outcomes]) == (
        "done",
        3,
        ["edits", "users"],
    )
    assert len([each for each in client.models(WIKI) if each.name == "edits"]) == 2
    services.processes["worker 2"].send_signal(signal.SIGTERM)
    assert services.processes["worker 2"].wait() == 0


@needs_broker
def test_on_redis_a_job_outlives_the_broker_and_its_message(client, database_url, stack, tmp_path):
    feed(client, own_wiki(3))
    port = free_ports(1)[0]
    services = Services(
        stack, database_url, tmp_path, broker_url=f"valkey://:invented-secret@127.0.0.1:{port}/0"
    )
    with broker(port, tmp_path):
        services.start("worker")
        assert ended(client, eventually(lambda: next(client.jobs(), None))).kind is JobKind.RETENTION
    job = client.retrain(WIKI)
    eventually(
        lambda: any("broker is not available" in line.get("cause", "") for line in services.logs("worker"))
    )
    with psycopg.connect(database_url) as connection:  # As if the message had gone down with the broker.
        connection.execute("update jobs set sent_at = now() - interval '8 s'")
        assert connection.execute("select to_regclass('kombu_message')").fetchone() == (None,)
    with broker(port, tmp_path):
        done = ended(client, job)
        assert (done.state, done.attempts) == (JobState.DONE, 1)
        services.processes["worker"].send_signal(signal.SIGTERM)
        assert services.processes["worker"].wait() == 0
    assert "invented-secret" not in str(services.logs("worker"))


def test_a_job_that_keeps_dying_fails_and_the_command_says_so(client, cli, database_url, stack, tmp_path):
    feed(client, own_wiki(1))
    job = client.retrain(WIKI)
    with psycopg.connect(database_url) as connection:
        connection.execute("update jobs set state = 'running', attempts = %s", [MAX_ATTEMPTS])
    Services(stack, database_url, tmp_path).start("worker")
    outcome = cli("jobs", job.id, "--wait")
    assert (outcome.status, f"job {job.id} failed: it was cut short 5 times" in outcome.err) == (1, True)
    assert client.retrain(WIKI).id > job.id
    with pytest.raises(NotFoundError, match="no edit of 'nowiki' is stored"):
        client.retrain("nowiki")


def test_only_the_holder_of_the_lock_runs_a_job_and_only_the_latest_attempt_writes(database):
    def offered():
        with database.transaction() as transaction:
            return jobs.next_to_send(transaction, timedelta(hours=1))

    with database.transaction() as transaction:
        job_id = jobs.add(transaction, JobKind.RETRAIN, WIKI, "ops").id
    assert (offered(), offered()) == (job_id, None)
    with database.session() as second:
        with database.session() as first:
            earlier = jobs.begin(first, job_id, 60)
            assert (jobs.begin(second, job_id, 60), offered()) == (None, None)
        assert eventually(offered) == job_id
        later = jobs.begin(second, job_id, 60)
        with pytest.raises(UnavailableError, match="another worker"):
            jobs.update(second, earlier, "late")
        jobs.finish(second, earlier)
        assert jobs.load(second, job_id) == later


def test_the_schedule_waits_a_period_and_then_for_something_new(client, database):
    def planned(sql=""):
        with database.transaction() as transaction:
            transaction.connection.execute(sql)
            jobs.plan(transaction, JobKind.RETRAIN, timedelta(hours=1))
            return len(jobs.page(transaction, WIKI, None, 9))

    later = "update schedules set planned_at = planned_at - interval '61 min';"
    done = "update jobs set state = 'done', started_at = now(), finished_at = now();"
    *edits, last = own_wiki(1)
    client.submit_edits(edits)
    assert [planned(), planned(), planned(later), planned(later), planned(done + later)] == [0, 0, 1, 1, 1]
    client.submit_edits([last])
    assert [planned(), planned(later)] == [1, 2]


@pytest.mark.parametrize("url", ["amqp://secret@host", "redis://", "redis://:secret@host:port", "host:6379"])
def test_a_wrong_broker_url_is_refused_and_not_quoted(url):
    with pytest.raises(
        SetupError, match=r"^VANDALWATCH_BROKER_URL: must be a redis://, rediss:// or valkey:// URL$"
    ):
        load_settings(broker_url=url)
