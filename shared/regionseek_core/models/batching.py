"""Dynamic batching: calls that arrive while the device is busy run together, if their inputs have one shape."""

import threading
from collections.abc import Callable
from concurrent.futures import Future

import numpy as np

from regionseek_core.features import Floats


class Batcher:
    """No call waits for a batch to fill, and a batch is run by one of its callers."""

    def __init__(self, run_batch: Callable[[Floats], Floats], largest: int) -> None:
        self._run_batch, self._largest = run_batch, largest
        self._waiting: list[tuple[Floats, Future[Floats]]] = []
        self._busy = False
        self._changed = threading.Condition()

    @property
    def waiting(self) -> int:
        return len(self._waiting)

    def run(self, tokens: Floats) -> Floats:
        result: Future[Floats] = Future()
        with self._changed:
            self._waiting.append((tokens, result))
            self._changed.wait_for(lambda: result.done() or (not self._busy and self._waiting[0][1] is result))
            if result.done():
                return result.result()
            batch = [call for call in self._waiting if call[0].shape == tokens.shape][: self._largest]
            taken = {future for _, future in batch}
            self._waiting, self._busy = [call for call in self._waiting if call[1] not in taken], True
        try:
            outputs = self._run_batch(np.stack([inputs for inputs, _ in batch]))
            for (_, future), output in zip(batch, outputs, strict=True):
                future.set_result(output.copy())  # a view would keep the whole batch in memory
        except BaseException as error:
            for _, future in batch:
                future.set_exception(error)
        with self._changed:
            self._busy = False
            self._changed.notify_all()
        return result.result()
