"""The whole path from words to hits, on tiny random weights."""

from io import BytesIO

import numpy as np
import pytest
from PIL import Image

import regionseek
from regionseek_core.fields.siglip2 import SIGLIP2_FIELD
from regionseek_core.models import siglip2
from regionseek_core.models.options import ModelOptions
from regionseek_core.profiles.registry import SIGLIP2
from regionseek_core.verification import everyday
from tests.core.words import tiny
from tests.pictures import fill, ids, picture


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    with pytest.MonkeyPatch.context() as monkeypatch:
        tiny.install(folder := tmp_path_factory.mktemp("model"), monkeypatch)
        # The stored statistics of everyday photos have the real model's width.
        np.save(zeros := folder / "zeros.npy", np.zeros((8, tiny.WIDTH), np.float32))
        for name in ("FILE", "CONTEXTS_FILE"):
            monkeypatch.setattr(everyday, name, zeros)
        everyday.everyday.cache_clear()
        yield folder
        everyday.everyday.cache_clear()


@pytest.fixture(scope="module")
def encoder(folder):
    return SIGLIP2_FIELD.load(ModelOptions(folder / "cache", folder, "cpu"))


@pytest.fixture(scope="module", params=[12, 110], ids=["no codebook", "codebook"])
def discs(request, folder, tmp_path_factory):
    with regionseek.open(tmp_path_factory.mktemp("store"), model_folder=folder, cache=folder / "cache") as store:
        yield fill(store.create_collection("discs", "siglip2"), request.param)


def test_the_text_tower_is_built_when_words_are_first_used(folder, tmp_path):
    encoder = SIGLIP2_FIELD.load(ModelOptions(tmp_path, folder, "cpu"))
    encoder.analyse(Image.new("RGB", (1, 1))).segment()
    assert not list(tmp_path.glob("*text*.onnx"))
    encoder.embed_text("red")
    assert list(tmp_path.glob("*text*.onnx"))


def test_a_missing_tokenizer_is_named_and_can_be_supplied_later(folder, tmp_path):
    encoder = SIGLIP2_FIELD.load(ModelOptions(folder / "cache", folder, "cpu"))
    file = folder / siglip2.TOKENIZER.repository / siglip2.TOKENIZER.name
    kept = file.rename(tmp_path / "kept")
    with pytest.raises(regionseek.ModelUnavailable, match=r"hf download \S+ tokenizer.json"):
        encoder.embed_text("red")
    kept.rename(file)
    assert 0 < np.linalg.norm(encoder.embed_text("red")) <= 1


def test_case_spacing_and_words_past_the_limit_do_not_count(encoder):
    def same(one, other):
        return np.array_equal(encoder.embed_text(one), encoder.embed_text(other))

    assert same(" Red\n DISC ", "red disc")
    assert same("red " * 63 + "blue disc", "red " * 63)
    assert not same("red " * 62 + "blue", "red " * 63)


def test_a_box_does_not_depend_on_the_boxes_beside_it(encoder):
    analysis = encoder.analyse(Image.open(BytesIO(picture())))
    boxes = np.array([[0.1, 0.1, 0.5, 0.6], [0.5, 0.5, 1, 1], [1, 0, 1, 1]], np.float32)
    together = analysis.query(boxes).features.regions
    assert together[0] == pytest.approx(analysis.query(boxes[:1]).features.regions[0], abs=1e-5)
    assert np.isfinite(together).all()


def test_each_hit_shows_one_of_its_regions(discs):
    hits = discs.search(text="red disc", limit=5, where={"n": {"$lt": 8}})
    assert len(hits) == 5
    for hit in hits:
        (match,) = hit.matches
        assert hit.metadata["n"] < 8
        assert match.box == discs.get(hit.id).regions[match.region].box
    assert [hit.score for hit in discs.search(text="blue", limit=5)] != [
        h.score for h in discs.search(text="red", limit=5)
    ]


def test_feedback_on_words_lifts_the_like_of_a_relevant_image_and_can_be_undone(discs):
    def standing(hits):
        scores = {hit.id: hit.score for hit in hits if hit.id != liked}
        return scores["twin"] - np.mean(list(scores.values()))

    liked = discs.search(text="red disc", limit=200)[-1].id
    discs.add(picture(int(liked)), id="twin")
    discs.wait()
    session = discs.start_session(text="red disc", limit=200)
    before = session.hits
    assert standing(session.feedback(relevant=[liked])) > standing(before)
    assert ids(session.undo()) == ids(before)
    session.finish()
    discs.delete("twin")


@pytest.mark.parametrize("method", SIGLIP2.methods)
def test_every_method_takes_pictures_boxes_and_words(discs, method):
    assert discs.search(picture(3), method=method, exhaustive=True)[0].id == "3"
    assert len(discs.search(image_id="3", boxes=[(0.2, 0.2, 0.8, 0.8)], method=method, limit=5)) == 5
    session = discs.start_session(text="red", method=method, limit=5)
    assert not {"1", "2"} & set(ids(session.feedback(relevant=["1"], irrelevant=["2"])))


def test_a_profile_without_text_says_which_has_it(embedded, name):
    with pytest.raises(regionseek.InvalidArgument, match="profile 'hybrid' or 'siglip2'"):
        embedded.create_collection(name, "classic-firm").search(text="a dog")
    embedded.delete_collection(name)
