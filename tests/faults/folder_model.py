"""Random renames, swaps, absences and takedowns in a folder, through which each picture keeps its metadata."""

import random
import shutil

from tests.pictures import picture

_PICTURES, _LEAST_LEFT = 16, 8
_PLACES = [f"{folder}{number}.png" for folder in ("", "a/", "a/b/") for number in range(8)]


class FolderDriver:
    def __init__(self, photos, folder, insist, seed):
        self.photos, self.folder, self.insist, self.chance = photos, folder, insist, random.Random(seed)
        self.files, self.deleted = dict(zip(_PLACES, range(_PICTURES), strict=False)), set()  # each path's picture
        self.weights = {self.reshuffle: 3, self.move_folder: 0.5, self.take_down: 0.5}
        self._write()
        insist.wait(photos)
        for name, seed_of_picture in self.files.items():
            photos.update_metadata(name, {"caption": seed_of_picture})
        self.session = photos.start_session(picture())
        self.session.feedback(relevant=list(self.files))

    def reshuffle(self):
        present = self.chance.sample(range(_PICTURES), self.chance.randint(1, _PICTURES))
        self.files = dict(zip(self.chance.sample(_PLACES, len(present)), present, strict=True))
        shutil.rmtree(self.folder)
        self._write()
        self.verify()

    def move_folder(self):
        self.folder = self.folder.rename(self.folder.with_name(f"folder-{self.chance.getrandbits(32)}"))
        self.insist(self.photos.add_folder, self.folder, prune=True)
        self.verify()

    def take_down(self):
        if _PICTURES - len(self.deleted) > _LEAST_LEFT:
            name = self.chance.choice(sorted(self.files))
            self.insist(self.photos.delete, name, missing_ok=True)
            self.deleted.add(self.files[name])
        self.verify()

    def verify(self):
        expected = {name: {"caption": seed} for name, seed in self.files.items() if seed not in self.deleted}
        assert {hit.id: hit.metadata for hit in self.insist(self.photos.search, picture(), limit=100)} == expected
        assert self.insist(lambda: self.session.judgements) == dict.fromkeys(expected, True)

    def _write(self):
        for name, seed in self.files.items():
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / name).write_bytes(picture(seed))
        self.insist(self.photos.add_folder, self.folder, prune=True)
