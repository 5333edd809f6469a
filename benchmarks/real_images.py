"""Real photos and their embeddings. A few are held out as queries, and the rest are templates for made_images.py."""

import random
from collections.abc import Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import NamedTuple

from labelled_sets import CACHE, unpack
from quality_tasks import Labels

import regionseek
from regionseek_core import wire
from regionseek_core.catalog import collections, images
from regionseek_core.catalog.database import Database
from regionseek_core.errors import NotFound
from regionseek_core.features import Embedding
from regionseek_core.models.options import ModelOptions
from regionseek_core.profiles.loaded import LoadedProfile
from regionseek_core.profiles.profile import Profile
from regionseek_core.profiles.registry import DEFAULT_PROFILE, profile_named
from regionseek_core.storage.store_files import CATALOG_FILE
from regionseek_services.settings import Settings

QUERIES = 100  # of each kind


class BoxedPhoto(NamedTuple):
    path: Path
    boxes: list[tuple[float, ...]]
    label: str  # of the first box


class Template(NamedTuple):
    """A real photo as the catalog stores it."""

    embedding: Embedding
    layout: bytes
    width: int
    height: int


class RealImages(NamedTuple):
    templates: list[Template]
    labels: list[set[str]]  # of each template
    singles: list[BoxedPhoto]  # queries of one box
    pairs: list[BoxedPhoto]  # queries of two boxes


def indexed(archive: Path, store: regionseek.Store, profile: str = DEFAULT_PROFILE) -> regionseek.Collection:
    """The archive's photos as a collection. One that an earlier run indexed is reused."""
    collection = store.create_collection(f"{archive.stem}-{profile}", profile, exist_ok=True)
    collection.add_folder(unpack(archive)[0])
    collection.wait()
    return collection


def store_of(archive: Path) -> Path:
    return CACHE / archive.stem / "store"


def encoders_of(profile: Profile) -> LoadedProfile:
    settings = Settings.load()
    return LoadedProfile.load(profile, ModelOptions(settings.cache, settings.model_folder, settings.device))


def _stored(archive: Path, profile: Profile, ids: Sequence[str]) -> dict[str, images.ImageRow]:
    """Those that an earlier run embedded. Only the catalog is read, so another process may have the store open."""
    if not (file := store_of(archive) / CATALOG_FILE).exists():
        return {}
    with suppress(NotFound), closing(Database.in_file(file)) as catalog, catalog.read() as db:
        key = collections.named(db, f"{archive.stem}-{profile.name}").key
        return {image: row for image, row in images.by_ids(db, key, ids, with_features=True).items() if row.data}
    return {}


def load(archives: Sequence[Path], profile: Profile) -> RealImages:
    """The queries come from the first archive, whose objects must have boxes."""
    folder, objects = unpack(archives[0])
    known, chance = Labels(objects), random.Random(0)

    def sample(queries: list[tuple[str, ...]]) -> list[BoxedPhoto]:
        return [
            BoxedPhoto(folder / name, [known.boxes[name][label] for label in labels], labels[0])
            for name, *labels in chance.sample(queries, min(QUERIES, len(queries)))
        ]

    singles, pairs = sample(known.singles()), sample(known.pairs())
    # A profile that is the start of the default one gets the same arrays from it, so the photos are embedded only once.
    default = profile_named(DEFAULT_PROFILE)
    source = default if default.field_names[: len(profile.fields)] == profile.field_names else profile
    held_out, templates, labels = {query.path.name for query in singles + pairs}, [], []
    for archive in archives:
        objects = {image: found for image, found in unpack(archive)[1].items() if image not in held_out}
        if len(rows := _stored(archive, source, sorted(objects))) < len(objects):
            with regionseek.open(store_of(archive)) as store:
                indexed(archive, store, source.name)
            rows = _stored(archive, source, sorted(objects))
        for image, row in sorted(rows.items()):
            fields, areas = wire.load_embedding(source, row.data)
            embedding = Embedding({name: fields[name] for name in profile.field_names}, areas)
            templates.append(Template(embedding, row.layout, row.width, row.height))
            labels.append({thing["label"] for thing in objects[image]})
    order = chance.sample(range(len(templates)), len(templates))
    return RealImages([templates[row] for row in order], [labels[row] for row in order], singles, pairs)
