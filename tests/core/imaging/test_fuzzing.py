import struct
import subprocess
import sys
import time
import tracemalloc
from contextlib import suppress
from pathlib import Path

import pytest

from regionseek_core.errors import UnreadableImage
from regionseek_core.imaging.decode import decode
from tests.core.imaging.files import png_chunk, quarters, saved, with_chunk, with_segment


@pytest.mark.skipif(sys.platform != "linux", reason="sets Linux's resource limits")
def test_damaged_files_are_read_or_refused_within_caps_on_memory_and_time():
    command = [sys.executable, "-m", "tests.core.imaging.fuzzing", "1000", "0"]
    done = subprocess.run(command, cwd=Path(__file__).parents[3], capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr[-3000:]


def overlapping_tags():
    """60 KB of EXIF, whose 4,000 values each span the whole block."""
    entries = b"".join(struct.pack(">HHII", 256 + number, 7, 60_000, 0) for number in range(4000))
    return (b"MM\0*\0\0\0\x08" + struct.pack(">H", 4000) + entries).ljust(60_000, b"\0")


def with_xmp(packet):
    return with_chunk(saved(quarters(), "PNG"), png_chunk(b"iTXt", b"XML:com.adobe.xmp\0\0\0\0\0" + packet))


ENTITIES = "".join(f'<!ENTITY e{level + 1} "{f"&e{level};" * 10}">' for level in range(9))
BOMBS = {
    "overlapping EXIF": lambda: with_segment(saved(quarters(), "JPEG"), 0xE1, b"Exif\0\0" + overlapping_tags()),
    "overlapping TIFF tags": overlapping_tags,
    "entities": lambda: with_xmp(f'<!DOCTYPE a [<!ENTITY e0 "ha">{ENTITIES}]><a>&e9;</a>'.encode("utf-16")),
    "nesting": lambda: with_xmp(b"<a>" * 1_000_000),
    "names": lambda: with_xmp(b"<a>" + b"".join(b"<a%d/>" % number for number in range(500_000))),
    "JPEG starts": lambda: b"FUJIFILMCCD-RAW " + b"\xff\xd8\xff\xe0\0\2" * 500_000,
}


@pytest.mark.parametrize("bomb", BOMBS)
def test_a_file_that_is_built_to_expand_does_not(bomb):
    data, began = BOMBS[bomb](), time.process_time()
    tracemalloc.start()
    with suppress(UnreadableImage):
        decode(data)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 30 * 2**20 and time.process_time() - began < 10
