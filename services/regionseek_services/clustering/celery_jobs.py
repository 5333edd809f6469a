"""Codebook jobs on Celery. The catalog counts attempts and notices a dead worker, so a message may be lost."""

import logging
import signal
import threading
from collections.abc import Callable
from typing import Any

from celery import Celery, signals
from celery.worker import state
from kombu.exceptions import OperationalError
from kombu.transport import redis as redis_transport
from redis import RedisError

from regionseek_core.storage.redis_server import RedisServer

_TASK = "regionseek.learn_codebook"
_log = logging.getLogger(__name__)


def _transport(server: RedisServer) -> type:
    """Celery's Redis transport, on the same connections as the bus. Celery's own URLs have other options."""

    class Channel(redis_transport.Channel):  # type: ignore[misc]
        connection_class = server.connection_class

        def _get_pool(self, asynchronous: bool = False) -> Any:
            # The worker's event loop needs kombu's subclass of the connection, which reports a disconnect.
            return server.pool(connection_class=self._connparams(asynchronous)["connection_class"])

    return type("Transport", (redis_transport.Transport,), {"Channel": Channel})


def _app(redis_url: str, installation: str) -> Celery:
    app = Celery("regionseek", broker="redis://regionseek-redis-url.invalid")  # a label for its log lines
    app.conf.update(
        task_default_queue=f"regionseek.{installation}.codebooks",
        task_ignore_result=True,
        task_publish_retry=False,
        worker_prefetch_multiplier=1,
        worker_hijack_root_logger=False,
        worker_redirect_stdouts=False,
        worker_enable_remote_control=False,
        broker_connection_max_retries=None,
        broker_transport=_transport(RedisServer(redis_url)),
        # A worker leaves a server that has been silent for `health_check_interval` seconds.
        broker_transport_options={"max_retries": 0, "health_check_interval": 5},
    )
    return app


def dispatcher(redis_url: str, installation: str) -> Callable[[str], None]:
    app = _app(redis_url, installation)

    def dispatch(collection: str) -> None:
        try:
            app.send_task(_TASK, [collection])
        except (OperationalError, RedisError) as error:
            _log.warning("Redis took no codebook job; it is sent again when its lease ends: %s", error)

    return dispatch


def work(
    redis_url: str,
    installation: str,
    run_job: Callable[[str], None],
    stopping: threading.Event,
    on_ready: Callable[[], None],
) -> None:
    """Run jobs, one at a time, until SIGTERM. Nothing forks, since FAISS would hang in the child."""
    app = _app(redis_url, installation)

    @app.task(name=_TASK)
    def learn_codebook(collection: str) -> None:
        run_job(collection)

    def stop(*_: object) -> None:
        stopping.set()
        state.should_stop = 0  # the exit code

    def take_over(**_: object) -> None:
        # Celery's own handlers write plain text into the JSON log.
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, stop)
        if stopping.is_set():
            stop()
        on_ready()

    signals.setup_logging.connect(lambda **_: None, weak=False)
    signals.worker_ready.connect(take_over, weak=False)
    app.Worker(pool_cls="solo", without_gossip=True, without_mingle=True, without_heartbeat=True, quiet=True).start()
