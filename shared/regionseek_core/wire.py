"""Arrays, embeddings and query plans as protobuf messages."""

import math
from collections.abc import Iterable, Mapping, Sequence
from itertools import accumulate

import numpy as np

from regionseek_core import v1
from regionseek_core.features import Arrays, Embedding, Features, Floats, Gathered, Runs, grouped, within
from regionseek_core.fields.field import Segmentation
from regionseek_core.methods.method import QueryPlan
from regionseek_core.profiles.profile import Profile

_HINTS = ("weights", "probes", "global_probes", "joint_probes", "contrast_probes", "peers", "shortlist")


def pack(arrays: Arrays) -> v1.Arrays:
    message = v1.Arrays()
    for name, array in arrays.items():
        entry, array = message.named[name], np.asarray(array)
        entry.dtype, entry.data = array.dtype.str, array.tobytes()
        entry.shape.extend(array.shape)
    return message


def unpack(message: v1.Arrays) -> Arrays:
    # Writable, because numba compiles a kernel again for read-only arrays.
    return {
        name: np.frombuffer(bytearray(entry.data), entry.dtype).reshape(entry.shape[:])
        for name, entry in message.named.items()
    }


def dumps(arrays: Arrays) -> bytes:
    return pack(arrays).SerializeToString(deterministic=True)


def loads(data: bytes) -> Arrays:
    return unpack(v1.Arrays.FromString(data))


def embedding_arrays(profile: Profile, embedding: Embedding) -> Arrays:
    """The first field's arrays keep their names, and each later field's are put under `<field>/`."""
    later = dict(embedding.fields)
    return later.pop(profile.fields[0].name) | grouped(**later) | {"areas": embedding.areas}


def embedding_of(profile: Profile, arrays: Arrays) -> Embedding:
    return Embedding(_by_field(profile, arrays), arrays["areas"])


def _by_field[Part](profile: Profile, named: Mapping[str, Part]) -> dict[str, dict[str, Part]]:
    first, *later = profile.field_names
    own = {name: part for name, part in named.items() if "/" not in name and name != "areas"}
    return {first: own} | {name: within(named, name) for name in later}


def dump_embedding(profile: Profile, embedding: Embedding) -> bytes:
    """As the catalog stores it, with a deep field's floats at half precision."""

    def halved(arrays: Arrays) -> Arrays:
        return {name: each.astype(np.float16) if each.dtype == np.float32 else each for name, each in arrays.items()}

    fields = {name: halved(own) if profile.shapes.get(name) else own for name, own in embedding.fields.items()}
    return dumps(embedding_arrays(profile, Embedding(fields, embedding.areas)))


def load_embedding(profile: Profile, stored: bytes) -> Embedding:
    return embedding_of(profile, loads(stored))


def load_gathered(profile: Profile, stored: Sequence[bytes]) -> Gathered:
    """As `gathered` of each one's `load_embedding`, but with one array for all the images instead of one for each."""
    every = [v1.Arrays.FromString(each).named for each in stored]

    def runs(name: str) -> Runs:
        entries = [named[name] for named in every]
        pieces, kind, shape = [entry.data for entry in entries], np.dtype(entries[0].dtype), entries[0].shape[1:]
        starts = np.array([0, *accumulate(map(len, pieces))]) // (kind.itemsize * math.prod(shape))
        return Runs(np.frombuffer(bytearray().join(pieces), kind).reshape(-1, *shape), starts)

    names = every[0] if every else ()
    return _by_field(profile, {name: runs(name) for name in names if all(name in named for named in every)})


def load_features(profile: Profile, stored: bytes) -> Features:
    return profile.features(load_embedding(profile, stored))


def pack_plan(plan: QueryPlan) -> v1.QueryPlan:
    hints = {name: hint for name in _HINTS if (hint := getattr(plan, name)) is not None}
    return v1.QueryPlan(scoring=plan.scoring, arrays=pack(plan.arrays), hints=pack(hints))


def unpack_plan(message: v1.QueryPlan) -> QueryPlan:
    return QueryPlan(message.scoring, unpack(message.arrays), **unpack(message.hints))


def layout(regions: Segmentation) -> bytes:
    """Each region's box and area, as five little-endian floats."""
    return np.column_stack([regions.boxes, regions.features.areas]).astype("<f4").tobytes()


def layout_rows(stored: bytes) -> Floats:
    return np.frombuffer(stored, "<f4").reshape(-1, 5)


def regions(stored: bytes) -> list[v1.Region]:
    return [*with_regions(v1.Image(), stored).regions]


def with_regions(image: v1.Image, stored: bytes) -> v1.Image:
    """Messages are built in place, which is twice as quick as copying them in."""
    for left, top, right, bottom, area in layout_rows(stored).tolist():
        sides = image.regions.add(area=area).box
        sides.left, sides.top, sides.right, sides.bottom = left, top, right, bottom
    return image


def box(sides: Floats) -> v1.Box:
    left, top, right, bottom = sides.tolist()
    return v1.Box(left=left, top=top, right=right, bottom=bottom)


def box_array(boxes: Iterable[v1.Box]) -> Floats:
    sides = [(box.left, box.top, box.right, box.bottom) for box in boxes]
    return np.array(sides, np.float32).reshape(-1, 4).clip(0, 1)
