"""The loaded models of this process, shared by the queue's workers and by queries. Queries go first."""

import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

from PIL.Image import Image

from regionseek_core import wire
from regionseek_core.fields.field import Encoder, Field, Pooler
from regionseek_core.imaging.previews import pack_masks
from regionseek_core.models.options import ModelOptions
from regionseek_core.profiles.embedder import EmbeddedImage
from regionseek_core.profiles.loaded import LoadedProfile, at_once
from regionseek_core.profiles.profile import Profile
from regionseek_core.resources import cpu_count

_LONGEST_YIELD = 0.25  # seconds; a steady stream of queries slows the queue, but cannot stop it


class LocalEmbedder:
    def __init__(self, options: ModelOptions) -> None:
        self._options = options
        self._encoders: dict[object, Encoder[Any]] = {}  # by the function that loads each, which profiles may share
        self._loading: dict[object, threading.Lock] = {}
        self._queries = 0
        self._quiet = threading.Condition()
        self._cores = cpu_count()
        self._beside = ThreadPoolExecutor(2 * self._cores, "regionseek-query-field")

    def load(self, profile: Profile) -> None:
        self._loaded(profile)

    def embed_images(self, profile: Profile, pictures: Sequence[Image]) -> list[EmbeddedImage]:
        loaded, results = self._loaded(profile), []
        for picture in pictures:
            with self._quiet:
                self._quiet.wait_for(lambda: not self._queries, _LONGEST_YIELD)
            analysis = loaded.analyse(picture)
            embedding, regions = analysis.as_image()
            stored, tokens = wire.dump_embedding(profile, embedding), wire.dumps(loaded.keep(analysis, embedding))
            results.append(EmbeddedImage(wire.layout(regions), stored, pack_masks(regions.masks), tokens))
        return results

    @contextmanager
    def for_query(self, profile: Profile) -> Iterator[LoadedProfile]:
        """While the block runs, batches of images pause between pictures."""
        loaded = self._loaded(profile)
        with self._quiet:
            self._queries += 1
        try:
            yield loaded
        finally:
            with self._quiet:
                self._queries -= 1
                self._quiet.notify_all()

    def start_beside(self, analyse: Callable[[], Pooler]) -> Future[Pooler]:
        """Run a query's later field beside its first, if the queries leave a core free."""
        return self._beside.submit(analyse) if self._queries < self._cores else at_once(analyse)

    def _loaded(self, profile: Profile) -> LoadedProfile:
        first, *later = map(self._encoder, profile.fields)
        return LoadedProfile(profile, first, later)

    def _encoder(self, field: Field[Any]) -> Encoder[Any]:
        """Waits while the model loads."""
        with self._loading.setdefault(field.load, threading.Lock()):
            if field.load not in self._encoders:
                self._encoders[field.load] = field.load(self._options)
            return self._encoders[field.load]
