"""A snapshot's arrays as a run of checksummed blobs, each of which holds some rows of some of them."""

import zlib
from collections.abc import Callable, Iterator

from regionseek_core import wire
from regionseek_core.features import Arrays
from regionseek_core.index.column import Column, Columns
from regionseek_core.storage.blobs import SNAPSHOT, Blobs

_PART_BYTES = 16 * 2**20


class DamagedSnapshot(Exception):
    pass


def write(blobs: Blobs, token: str, arrays: Arrays) -> str:
    """Returns the checksums."""
    checksums = []
    for number, part in enumerate(map(wire.dumps, parts(arrays))):
        blobs.put(token, f"{number}.{SNAPSHOT}", part)
        checksums.append(str(zlib.crc32(part)))
    return " ".join(checksums)


def read(blobs: Blobs, token: str, checksums: str, new_column: Callable[[str], Column]) -> Columns:
    """`new_column` gives an empty column for the array of that name."""
    columns: Columns = {}
    for number, checksum in enumerate(checksums.split()):
        part = blobs.get(token, f"{number}.{SNAPSHOT}")
        if zlib.crc32(part) != int(checksum):  # FAISS would load a file with a flipped bit
            raise DamagedSnapshot("its checksum is wrong")
        for name, rows in wire.loads(part).items():
            if name not in columns:
                columns[name] = new_column(name)
            columns[name].extend(rows)
    return columns


def parts(arrays: Arrays) -> Iterator[Arrays]:
    part: Arrays = {}
    for name, array in arrays.items():
        step = max(1, _PART_BYTES // max(1, array[:1].nbytes))
        for start in range(0, len(array) or 1, step):
            if name in part or sum(rows.nbytes for rows in part.values()) >= _PART_BYTES:
                yield part
                part = {}
            part[name] = array[start : start + step]
    yield part
