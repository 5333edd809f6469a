import random
import re
import struct
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from regionseek_core.errors import Overloaded, UnreadableImage
from regionseek_core.imaging import budget, formats
from regionseek_core.imaging.budget import MAX_BUDGET, MemoryBudget
from regionseek_core.imaging.decode import _READERS, decode
from regionseek_core.imaging.readers.source import Source
from regionseek_core.rpc import call
from tests.core.imaging.files import png_chunk, psd, quarters, saved, tiff

MIB = 1024**2


@contextmanager
def queued(memory, size, timeout=None, file_bytes=0):
    """Another thread waits for memory. Yields an event that is set once it has had its turn."""
    served, before = threading.Event(), len(memory._waiting)

    def claim():
        with memory.reserve(size, timeout, file_bytes):
            served.set()

    threading.Thread(target=claim, daemon=True).start()
    while len(memory._waiting) == before:
        time.sleep(0.001)
    yield served


def starts_now(memory, size):
    try:
        with memory.reserve(size, timeout=0):
            return True
    except Overloaded:
        return False


def test_claims_together_never_exceed_the_budget_and_all_finish():
    memory, held, peaks = MemoryBudget(600), [], []

    def work(size):
        with memory.reserve(size):
            held.append(size)
            peaks.append(sum(held))
            time.sleep(0.001)
            held.remove(size)

    with ThreadPoolExecutor(16) as pool:
        list(pool.map(work, random.Random(0).choices([1, 30, 100, 101, 250, 500, 600], k=200)))
    assert len(peaks) == 200 and max(peaks) == 600


def test_a_small_claim_passes_waiting_large_ones_which_keep_their_order():
    memory = MemoryBudget(600)
    with ExitStack() as stack:
        stack.enter_context(memory.reserve(300))
        served = stack.enter_context(queued(memory, 300))
        assert (starts_now(memory, 100), starts_now(memory, 101)) == (True, False)
    assert served.wait(5)


def test_small_claims_cannot_keep_a_large_one_waiting():
    memory = MemoryBudget(600)
    with memory.reserve(60):
        with memory.reserve(60), queued(memory, 500) as served:
            assert not starts_now(memory, 10)
        assert served.wait(5)


def test_a_request_is_turned_away_at_once_when_waiting_files_take_too_much():
    memory = MemoryBudget(600)
    with memory.reserve(500), queued(memory, 500, timeout=60, file_bytes=80):
        began = time.monotonic()
        with pytest.raises(Overloaded), memory.reserve(500, timeout=60, file_bytes=80):
            pass
        assert time.monotonic() - began < 30


def test_a_request_is_overloaded_before_its_deadline_and_a_worker_waits(monkeypatch):
    memory, data = MemoryBudget(100 * MIB), saved(quarters(), "PNG")
    monkeypatch.setattr(budget, "DECODING", memory)
    with ThreadPoolExecutor(1) as pool:
        with memory.reserve(100 * MIB), call.within(1):
            worker = pool.submit(decode, data)
            with pytest.raises(Overloaded):
                decode(data)
            assert call.current().seconds_left() > 0 and not worker.done()
        assert worker.result().width == 96


def test_a_picture_that_can_never_fit_names_the_memory_limit(monkeypatch):
    monkeypatch.setattr(budget, "DECODING", MemoryBudget(20 * MIB))
    with pytest.raises(UnreadableImage, match="limit of 20 MiB"):
        decode(saved(quarters(900, 900), "PNG"))


def test_the_costliest_legal_picture_fits_the_full_budget():
    source = Source((10_000, 10_000), formats.MAX_DECODED_BYTES / 10_000**2, load=None)
    assert source.peak_bytes(formats.MAX_IMAGE_BYTES) <= MAX_BUDGET


def test_a_picture_over_its_formats_limit_is_refused_from_the_header():
    lossless = saved(quarters(), "WEBP", lossless=True)
    with pytest.raises(UnreadableImage, match=r"9,000 × 9,000 .* 75,000,000 in all"):
        decode(lossless[:21] + struct.pack("<I", 8999 | 8999 << 14) + lossless[25:])
    with pytest.raises(UnreadableImage, match="truncated"):  # and so within the limit
        decode(b"\x89PNG\r\n\x1a\n" + png_chunk(b"IHDR", struct.pack(">II5B", 16_000, 16_000, 8, 0, 0, 0, 0)))


def kinds(side):
    """A file for each row of the table of limits, made when it is asked for."""
    image = quarters(side, side)
    clear = Image.merge("RGBA", (*image.split(), image.convert("L")))
    deep = np.asarray(image).astype("u2") * 257
    fast_heic = {"enc_params": {"preset": "ultrafast"}}
    return {
        "JPEG": lambda: saved(image, "JPEG"),
        "JPEG, progressive without chroma subsampling": lambda: saved(image, "JPEG", progressive=True, subsampling=0),
        "JPEG, progressive CMYK": lambda: saved(image.convert("CMYK"), "JPEG", progressive=True),
        "PNG": lambda: saved(clear, "PNG", compress_level=1),
        "GIF": lambda: saved(image.convert("L"), "GIF", transparency=3, disposal=2),
        "BMP": lambda: saved(image.convert("1"), "BMP"),
        "WebP": lambda: saved(clear, "WEBP", method=0),
        "TIFF, 8 bits": lambda: saved(clear, "TIFF", compression="jpeg"),
        "TIFF, 16-bit RGB": lambda: tiff(deep, compression="zstd"),
        "PSD, 8 bits": lambda: psd(np.asarray(clear)),
        "PSD, 16-bit RGB": lambda: psd(deep),
        "AVIF, 8-bit 4:2:0": lambda: saved(image, "AVIF", speed=10),
        "AVIF, deeper or with more chroma": lambda: saved(image, "AVIF", speed=10, subsampling="4:4:4"),
        "AVIF, transparent": lambda: saved(clear, "AVIF", speed=10),
        "HEIC, 8-bit 4:2:0": lambda: saved(image, "HEIC", **fast_heic),
        "HEIC, deeper or with more chroma": lambda: saved(image, "HEIC", chroma=444, **fast_heic),
        "HEIC, transparent": lambda: saved(clear, "HEIC", **fast_heic),
        "JPEG XL": lambda: saved(image, "JXL"),
        "JPEG XL, transparent": lambda: saved(clear, "JXL"),
    }


def opened(data):
    return _READERS[formats.identify(data)](data)


def test_the_documented_limits_are_the_true_ones():
    page = (Path(__file__).parents[3] / "docs/files.md").read_text("utf-8")
    documented = dict(re.findall(r"^\| ([^|]+) \| (\d+(?:\.\d+)?) \|", page, re.MULTILINE))
    assert {kind: documented[kind] for kind in kinds(64)} == {
        kind: f"{opened(make()).max_pixels() / 1e6:g}" for kind, make in kinds(64).items()
    }


PEAK = """
import re, sys
from pathlib import Path
from regionseek_core.imaging.decode import decode
def resident(name):
    return 1024 * int(re.search(name + r":\\s+(\\d+)", Path("/proc/self/status").read_text())[1])
data, before = sys.stdin.buffer.read(), resident("VmRSS")
decode(data)
print(resident("VmHWM") - before)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.parametrize("kind", ["JPEG, progressive CMYK", "PNG", "WebP", "TIFF, 16-bit RGB", "AVIF, 8-bit 4:2:0"])
def test_decoding_takes_no_more_memory_than_it_reserves(kind):
    data = kinds(4000)[kind]()
    peak = int(subprocess.run([sys.executable, "-c", PEAK], input=data, capture_output=True, check=True).stdout)
    assert peak <= opened(data).peak_bytes(len(data)) <= 2.5 * peak
