"""Running until told to stop."""

import signal
import threading

_WAKE_SECONDS = 0.5


class _InterruptibleEvent(threading.Event):
    def wait(self, timeout: float | None = None) -> bool:
        """On Windows, a signal's handler runs only between waits, so an endless wait would never see Ctrl-C."""
        while timeout is None and not super().wait(_WAKE_SECONDS):
            pass
        return super().wait(timeout)


def stop_on_signals() -> threading.Event:
    """Set by SIGTERM or Ctrl-C. A second signal ends the process at once."""
    stopping = _InterruptibleEvent()

    def stop(number: int, _: object) -> None:
        signal.signal(number, signal.SIG_DFL)
        stopping.set()

    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, stop)
    return stopping
