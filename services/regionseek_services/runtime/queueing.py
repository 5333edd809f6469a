"""Telling the workers about pending images."""

from collections.abc import Sequence

from regionseek_core.storage.bus import BULK_IMAGES, LIVE_IMAGES, Bus


def announce(bus: Bus, keys: Sequence[int], bulk: bool) -> None:
    bus.publish(BULK_IMAGES if bulk else LIVE_IMAGES, *map(str, keys))
