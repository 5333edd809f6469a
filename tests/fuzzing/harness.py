"""Run seeded cases in this process, under caps on memory and on each case's CPU time."""

import argparse
import random
import resource
import signal
import time

MAX_BYTES = 3 * 2**30  # of the heap and the threads' stacks
MAX_CASE_SECONDS = 5
_HANG_SECONDS = 120  # of CPU time; ends a case that is stuck in native code


def run(check, limits=()):
    """Call `check` with a random generator for each seed on the command line, and then each of `limits`."""
    parser = argparse.ArgumentParser()
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--cases", type=int, default=10_000)
    options = parser.parse_args()
    resource.setrlimit(resource.RLIMIT_DATA, (MAX_BYTES, MAX_BYTES))
    for seed in range(options.first, options.first + options.cases):
        _capped(f"seed {seed}", lambda seed=seed: check(random.Random(seed)))
    for limit in limits:
        _capped(limit.__name__, limit)


def _capped(name, case):
    try:
        # A slow case is timed again, since its first run may have compiled a kernel.
        assert _cpu_seconds(case) < MAX_CASE_SECONDS or _cpu_seconds(case) < MAX_CASE_SECONDS, "It took too long."
    except Exception as error:
        error.add_note(f"In the case: {name}")
        raise


def _cpu_seconds(case):
    signal.setitimer(signal.ITIMER_PROF, _HANG_SECONDS)
    started = time.process_time()
    case()
    return time.process_time() - started
