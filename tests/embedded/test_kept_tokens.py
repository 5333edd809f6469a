"""A box on a stored image is pooled from the tokens that were kept of it."""

import numpy as np
import pytest

import regionseek
from regionseek_core.fields import token_codes
from regionseek_core.profiles.loaded import LoadedProfile
from regionseek_core.vectors import unit

BOX = (0.1, 0.2, 0.7, 0.9)


def test_pooled_tokens_survive_their_coding():
    random = np.random.default_rng(0)
    things = random.standard_normal((2, 64), np.float32).repeat(20, axis=0)
    tokens = (things + random.standard_normal((40, 64), np.float32)) * random.uniform(0.2, 5, 64).astype(np.float32)
    coded = token_codes.encode(tokens)
    assert coded["codes"].nbytes == tokens.size // 4
    assert unit(token_codes.decode(coded)[:20].mean(axis=0)) @ unit(tokens[:20].mean(axis=0)) > 0.98
    assert np.isfinite(token_codes.decode(token_codes.encode(np.ones((1, 8), np.float32)))).all()


@pytest.mark.parametrize("profile", ["hybrid", "siglip2"])
def test_a_box_on_a_stored_image_needs_the_models_only_without_its_tokens(tmp_path, sample, monkeypatch, profile):
    files, passes, analyse = sorted(sample[0].glob("*.jpg"))[::10], [], LoadedProfile.analyse
    with regionseek.open(tmp_path) as store:
        photos = store.create_collection("photos", profile)
        photos.add_many({"image": file, "id": file.name} for file in files)
        photos.wait()
        photos.add(files[0], files[0].name, metadata={"again": True})  # a new revision of the same picture
        photos.wait()
        monkeypatch.setattr(LoadedProfile, "analyse", lambda *given, **how: passes.append(1) or analyse(*given, **how))

        recalled = photos.search(image_id=files[0].name, boxes=[BOX], limit=5)
        assert not passes
        for kept in tmp_path.rglob("*.tokens.*"):
            kept.unlink()
        embedded = photos.search(image_id=files[0].name, boxes=[BOX], limit=5)
        assert passes
    assert recalled[0].id == embedded[0].id
    assert len({hit.id for hit in recalled} & {hit.id for hit in embedded}) >= 4
