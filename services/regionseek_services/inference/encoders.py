"""Loaded profiles, shared by the queue's workers and by queries, which go first."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from PIL.Image import Image

from regionseek_core import wire
from regionseek_core.imaging.previews import pack_masks
from regionseek_core.profiles.embedder import EmbeddedImage
from regionseek_core.profiles.profile import Describer, ModelOptions, Profile
from regionseek_services.settings import Settings

_LONGEST_YIELD = 0.25  # seconds; a steady stream of queries slows the queue, but cannot stop it


class Describers:
    def __init__(self, settings: Settings) -> None:
        self._options = ModelOptions(settings.cache, settings.model_folder, settings.device)
        self._loaded: dict[str, Describer] = {}
        self._loading: dict[str, threading.Lock] = {}
        self._queries = 0
        self._quiet = threading.Condition()

    def of(self, profile: Profile) -> Describer:
        """Waits while the model loads."""
        with self._loading.setdefault(profile.name, threading.Lock()):
            if profile.name not in self._loaded:
                self._loaded[profile.name] = profile.load(self._options)
            return self._loaded[profile.name]

    @contextmanager
    def for_query(self, profile: Profile) -> Iterator[Describer]:
        describer = self.of(profile)
        with self._quiet:
            self._queries += 1
        try:
            yield describer
        finally:
            with self._quiet:
                self._queries -= 1
                self._quiet.notify_all()

    def load(self, profile: Profile) -> None:
        self.of(profile)

    def embed_images(self, profile: Profile, pictures: Sequence[Image]) -> list[EmbeddedImage]:
        self.yield_to_queries()
        half = bool(profile.projected_dimensions)
        return [
            EmbeddedImage(
                wire.layout(each), wire.dumps(wire.feature_arrays(each.features, half)), pack_masks(each.masks)
            )
            for each in (self.of(profile).analyse(picture).description() for picture in pictures)
        ]

    def yield_to_queries(self) -> None:
        with self._quiet:
            self._quiet.wait_for(lambda: not self._queries, _LONGEST_YIELD)
