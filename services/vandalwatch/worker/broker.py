"""The Celery application, on Valkey or Redis or else on the platform's own database."""

from urllib.parse import quote

import celery.events  # noqa: F401  Else two threads import it at once, and can deadlock.
from celery import Celery
from celery.beat import ScheduleEntry, Scheduler
from psycopg.conninfo import conninfo_to_dict

from vandalwatch.runtime.settings import Settings

_TIMEOUT_S = 5


class Beat(Scheduler):  # type: ignore[misc]
    """It fails when the broker is down. Celery's own would wait for it, and could not be stopped."""

    producer = None

    def apply_entry(self, entry: ScheduleEntry, producer: None = None) -> None:
        self.app.send_task(entry.task)


def celery_app(settings: Settings, database_url: str) -> Celery:
    options: dict[str, object]
    if settings.broker_url:
        url = settings.broker_url.get_secret_value()
        options = {"socket_timeout": _TIMEOUT_S, "socket_connect_timeout": _TIMEOUT_S}
    else:
        # Celery logs the URL, so the password stays out of it.
        connection = {"connect_timeout": _TIMEOUT_S, **conninfo_to_dict(database_url)}
        url = f"sqla+postgresql+psycopg:///{quote(str(connection.get('dbname', '')), safe='')}"
        options = {"connect_args": connection, "pool_pre_ping": True, "pool_size": 2}
    app = Celery("vandalwatch", set_as_current=False, fixups=[])
    app.conf.update(
        # Unlike `broker_url`, these two outrank CELERY_BROKER_URL in the environment.
        broker_read_url=url,
        broker_write_url=url,
        broker_transport_options=options,
        broker_connection_max_retries=None,
        broker_connection_retry_on_startup=True,
        task_default_queue="vandalwatch",
        task_ignore_result=True,
        task_publish_retry=False,  # The job is offered again anyway.
        worker_prefetch_multiplier=1,
        worker_enable_remote_control=False,
        worker_cancel_long_running_tasks_on_connection_loss=False,
    )
    return app
