"""Feeds damaged files to the parsers of pictures, tags, sidecars and tables, under caps on memory and time.

python -m tests.core.imaging.fuzzing ROUNDS SEED
"""

import json
import logging
import random
import resource
import sys
import tempfile
import time
import warnings
from contextlib import suppress
from pathlib import Path

import numpy as np
from PIL.ExifTags import Base

from regionseek.metadata_table import read_metadata
from regionseek_core import metadata
from regionseek_core.errors import InvalidArgument, UnreadableImage
from regionseek_core.imaging import budget, formats, sidecars
from regionseek_core.imaging.decode import PREVIEW_SIDE, decode
from regionseek_core.imaging.tags import Tags, read_tags
from tests.core.imaging.files import FORMATS, box, exif, png_chunk, psd, quarters, saved, tiff, with_chunk, xmp
from tests.core.imaging.test_readers import CAMERA_TAGS, raw_files
from tests.memory import peak_bytes

DECODING_BYTES, PROCESS_BYTES, CASE_SECONDS = 80 * 2**20, 2**30, 3
EDGES = [b"\0", b"\1", b"\x7f", b"\x80", b"\xff", b"\xff\xff", b"\x7f\xff\xff\xff", b"\xff" * 4, bytes(4), b"\xff" * 8]
WORDS = [*'",;\n\0/.:-%$(e', "9" * 30, "1e99", "²", "٣", "2024", "31", " PM", "Z", "+99", "&#0;", "\\ud800", "NaN"]
TABLE = (
    "file,price,taken,bought,sold,note\n"
    'a.jpg,"$1,234.50",45365.5,14/03/2024 10:05 PM,true,"red, big"\n'
    "b.jpg,(12),20240314,1 March 2023,FALSE,\n"
)


def damaged(data, generator):
    data = bytearray(data)
    for _ in range(generator.choice([1, 1, 2, 4, 8])):
        place = generator.randrange(1 + min(len(data), generator.choice([64, 400, len(data)])))
        span = data[place : place + generator.randint(1, 40)]
        match generator.randrange(8):
            case 0 | 1 | 2:
                data[place : place + 1] = generator.randbytes(1)
            case 3 | 4:
                edge = generator.choice(EDGES)
                data[place : place + len(edge)] = edge
            case 5:
                data[place:place] = generator.choice(WORDS).encode()
            case 6:
                data[place : place + len(span)] = span * generator.choice([0, 2, 500])
            case 7:
                del data[place:]
    return bytes(data)


def pictures():
    image, tags = quarters(16, 16), {"exif": b"Exif\0\0" + CAMERA_TAGS, "xmp": xmp("cat")}
    deep = np.asarray(image.convert("RGBA")).astype("u2") * 257
    return [
        *(saved(image, kind) for kind in FORMATS),
        *(saved(image, kind, **tags) for kind in ("JPEG", "WEBP", "AVIF", "HEIC")),
        saved(image, "JPEG", progressive=True)[:-2],
        with_chunk(saved(image, "PNG", **tags), png_chunk(b"iTXt", b"XML:com.adobe.xmp\0\0\0\0\0" + xmp("cat"))),
        saved(image, "GIF", transparency=1, comment="hello"),
        saved(image.convert("1"), "TIFF", compression="group4"),
        saved(image, "TIFF", compression="jpeg"),
        tiff(deep, compression="lzw", tile=(16, 16), bigtiff=True),
        tiff(np.moveaxis(deep, 2, 0).astype("f4"), photometric="rgb", planarconfig="separate", compression="zlib"),
        psd(deep, version=2, layer_count=-1, resources={1006: b"\0", 1058: CAMERA_TAGS}),
        saved(deep, "JXL", lossless=False, usecontainer=True) + box(b"Exif", bytes(4) + CAMERA_TAGS),
        *raw_files().values(),
    ]


def check_picture(data, folder):
    (folder / "a.tif").write_bytes(data)
    assert formats.left_out(folder / "a.tif") in (None, formats.LATER_PAGES)
    with suppress(UnreadableImage):
        picture = decode(data)
        assert picture.image.mode == "RGB" and 1 <= min(picture.image.size) <= max(picture.image.size) <= PREVIEW_SIDE
        metadata.to_bytes(picture.metadata)


def check_tags(data, _):
    metadata.to_bytes(read_tags(Tags(data, data, data))[1])


def check_sidecars(data, folder):
    paths = [folder / "a.xmp", folder / "a.json"]
    for path in paths:
        path.write_bytes(data)
    metadata.to_bytes(sidecars.read(paths))


def check_table(data, folder):
    (folder / "a.csv").write_bytes(data)
    with suppress(InvalidArgument):
        assert read_metadata(folder / "a.csv", ["a.jpg", "b.jpg"]).fields.keys() <= {"a.jpg", "b.jpg"}


def main(rounds, seed):
    takeout = json.dumps({"photoTakenTime": {"timestamp": "1400000000"}, "tags": ["a"], "people": [{"name": "b"}]})
    packet = '<?xml version="1.0" encoding="UTF-8"?>' + xmp("cat", "dog").decode()
    targets = {
        check_picture: pictures(),
        check_tags: [CAMERA_TAGS, exif({Base.XPKeywords: b"a\0"}), packet.encode(), b"\x1c\2\x19\0\3cat" * 3],
        check_sidecars: [takeout.encode(), packet.encode(), packet.replace("UTF-8", "UTF-16").encode("utf-16")],
        check_table: [TABLE.encode()],
    }
    warnings.simplefilter("ignore")
    logging.disable()
    budget.DECODING = budget.MemoryBudget(DECODING_BYTES)
    resource.setrlimit(resource.RLIMIT_DATA, (4 * PROCESS_BYTES,) * 2)  # spares the machine; the assertion is tighter
    with tempfile.TemporaryDirectory() as folder:
        for number in range(rounds):
            for check, samples in targets.items():
                case = f"{check.__name__} {seed} {number}"
                data, began = damaged(samples[number % len(samples)], random.Random(case)), time.process_time()
                try:
                    check(data, Path(folder))
                    assert time.process_time() - began < CASE_SECONDS
                    assert peak_bytes() < PROCESS_BYTES
                except Exception as error:
                    error.add_note(f"{case}: {data[:300]!r}")
                    raise


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
