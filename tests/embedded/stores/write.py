"""Write this release's store, for later releases to keep opening: python -m tests.embedded.stores.write"""

import tarfile
import tempfile
from pathlib import Path

import regionseek
from regionseek_core.catalog.database import FORMAT_VERSION
from tests.pictures import fill, picture

COUNTS = {"hybrid": 6, "dinov2": 6, "classic-drm": 100, "classic-firm": 6, "classic-irurf": 6}


def write(home):
    with regionseek.open(home) as store:
        store.create_key("read", "reader", ["dinov2"])
        for profile, count in COUNTS.items():
            photos = fill(store.create_collection(profile, profile), count)
            photos.delete("0", version=7)
            photos.add(b"broken", "broken")
            photos.wait()
            finished, running = (photos.start_session(image_id="1") for _ in range(2))
            for session in (finished, running):
                session.feedback(relevant=["2"], irrelevant=["3"])
            finished.feedback(relevant=["4"])
            finished.finish()
            (home / f"session-{profile}").write_text(running.id)
        store.get_collection("hybrid").save_search("disc", image_id="1")
    with regionseek.open(home, workers=0) as store:
        for profile, count in COUNTS.items():
            store.get_collection(profile).add(picture(count), str(count), {"n": count})  # left pending


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        write(Path(folder))
        with tarfile.open(Path(__file__).with_name(f"format-{FORMAT_VERSION}.tar.xz"), "x:xz") as archive:
            archive.add(folder, ".")
