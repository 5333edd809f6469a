import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from regionseek_core.models.batching import Batcher


def queued_behind_one(run_batch, inputs, largest):
    """Futures for calls that all arrive, in order, while an earlier one holds the device."""
    started, released = threading.Event(), threading.Event()

    def device(batch):
        if not started.is_set():
            started.set()
            released.wait()
            return batch
        return run_batch(batch)

    batcher, futures = Batcher(device, largest), []
    with ThreadPoolExecutor(len(inputs) + 1) as pool:
        pool.submit(batcher.run, np.zeros(1))
        started.wait()
        for each in inputs:
            futures.append(pool.submit(batcher.run, each))
            while batcher.waiting < len(futures):
                time.sleep(0.001)
        released.set()
    return futures


def test_waiting_calls_run_together_by_shape_and_the_oldest_goes_first():
    shapes, inputs = [], [np.full(size, number) for number, size in enumerate([2, 3, 2, 2, 3, 2, 2])]
    futures = queued_behind_one(lambda batch: shapes.append(batch.shape) or -batch, inputs, largest=3)
    assert shapes == [(3, 2), (2, 3), (2, 2)]
    assert [future.result().tolist() for future in futures] == [(-each).tolist() for each in inputs]


def test_a_failed_batch_fails_its_own_calls_alone():
    def run_batch(batch):
        if batch.shape[1] == 2:
            raise MemoryError
        return batch

    first, other, second = queued_behind_one(run_batch, [np.ones(2), np.ones(3), np.ones(2)], largest=8)
    assert other.result().tolist() == [1, 1, 1]
    for future in (first, second):
        with pytest.raises(MemoryError):
            future.result()
