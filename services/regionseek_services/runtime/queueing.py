"""Telling the workers about pending images."""

from collections.abc import Sequence

from regionseek_core.storage.bus import BULK_IMAGES, LIVE_IMAGES, Bus

_MOST_MESSAGES = 32  # a message only wakes a worker, which then takes its work from the catalog


def announce(bus: Bus, keys: Sequence[int], bulk: bool) -> None:
    if keys:
        bus.publish(BULK_IMAGES if bulk else LIVE_IMAGES, *map(str, keys[:_MOST_MESSAGES]))
