"""The profile that the manual shows, installed as another package would install it."""

import os
import re
import subprocess
import sys
import tomllib
from pathlib import Path

ROOT = Path(__file__).parent.parent
USE = """
import sys, regionseek
from PIL import Image, ImageDraw
from tests.pictures import COLOURS, picture
colours = ["red", "green", "blue", "yellow"]
with regionseek.open(sys.argv[1], exact_below=0) as store:
    discs = store.create_collection("discs", "colourful")
    discs.add_many({"image": picture(n, colours[n % 4]), "metadata": {"colour": colours[n % 4]}} for n in range(104))
    assert discs.wait().failed == 0 and discs.status().codebook_version
    query = Image.new("RGB", (64, 48), (70, 70, 70))
    ImageDraw.Draw(query).circle((32, 24), 16, COLOURS["green"])
    query.save(file := sys.argv[1] + ".png")
    hits = discs.search(file, boxes=[(1 / 4, 1 / 6, 3 / 4, 5 / 6)], limit=8)
    print(*[hit.metadata["colour"] for hit in hits], all(0 <= hit.confidence <= 1 for hit in hits))
"""


def test_a_package_registers_its_profile_through_an_entry_point(tmp_path):
    blocks = dict(re.findall(r"```(\w+)\n(.*?)```", (ROOT / "docs/profiles.md").read_text(), re.DOTALL))
    (tmp_path / "colourful.py").write_text(blocks["python"])
    (info := tmp_path / "colourful-1.dist-info").mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: colourful\nVersion: 1\n")
    [(group, entries)] = tomllib.loads(blocks["toml"])["project"]["entry-points"].items()
    (info / "entry_points.txt").write_text(f"[{group}]\n" + "".join(f"{k} = {v}\n" for k, v in entries.items()))
    path = os.pathsep.join([str(tmp_path), str(ROOT), os.environ.get("PYTHONPATH", "")])
    command = [sys.executable, "-c", USE, tmp_path / "store"]
    done = subprocess.run(command, env=os.environ | {"PYTHONPATH": path}, capture_output=True, text=True)
    assert done.stdout.split() == [*["green"] * 8, "True"], done.stderr
