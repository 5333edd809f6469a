"""The real weights."""

from concurrent.futures import ThreadPoolExecutor
from io import BytesIO

import numpy as np
import pytest
from PIL import Image

from regionseek_core.fields.dinov2 import DINOV2_FIELD, REGIONS
from regionseek_core.models import dinov2, dinov2_weights
from regionseek_core.models.options import ModelOptions
from regionseek_core.vectors import unit
from regionseek_services.settings import Settings
from tests.core.models import runtimes
from tests.pictures import picture as drawing
from tools.sample_photos import photo

OPTIONS = ModelOptions(Settings.load().cache, device="cpu")
PHOTOS = ["astronaut", "chelsea", "coffee", "rocket"]


@pytest.fixture(scope="module")
def encoder():
    return DINOV2_FIELD.load(OPTIONS)


def test_a_box_around_a_cat_finds_a_small_cat_and_its_place(encoder):
    scene = photo("rocket").resize((640, 480))
    scene.paste(photo("chelsea").resize((192, 144)), (32, 288))
    cat = encoder.analyse(photo("chelsea")).query(np.array([[0.1, 0.1, 0.8, 0.9]], np.float32)).features.regions[0]
    embedded = encoder.analyse(scene).segment()
    place = embedded.boxes[(embedded.features.regions @ cat).argmax()]
    assert place == pytest.approx([0.05, 0.6, 0.35, 0.9], abs=0.08)


@pytest.mark.parametrize("size", [(1, 1), (960, 1), (1, 960), (960, 640)])
def test_any_flat_picture_is_described(encoder, size):
    analysis = encoder.analyse(Image.new("RGB", size, "white"))
    embedded, sliver = analysis.segment(), analysis.query(np.array([[1 - 1e-9, 0, 1, 1]], np.float32))
    assert 1 <= len(embedded.boxes) <= REGIONS
    assert embedded.features.areas.sum() == pytest.approx(1)
    assert (embedded.boxes[:, :2] < embedded.boxes[:, 2:]).all()
    for features in (embedded.features, sliver.features):
        assert np.linalg.norm(features.regions, axis=1) == pytest.approx(1, abs=1e-4)
        assert np.linalg.norm(features.global_embedding) == pytest.approx(1, abs=1e-4)


def test_vectors_do_not_depend_on_what_else_is_running(encoder):
    def vectors(name):
        return encoder.analyse(photo(name)).segment().features.regions.tobytes()

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(vectors, PHOTOS)) == list(map(vectors, PHOTOS))


@pytest.mark.parametrize("kind", ["int8", runtimes.KERNELS])
def test_quantizing_changes_neither_a_photo_nor_a_drawing_much(kind, monkeypatch):
    runtimes.use(monkeypatch, dinov2, kind)
    quantized = dinov2.Dinov2(OPTIONS)
    runtimes.use(monkeypatch, dinov2, "float32")
    exact = dinov2.Dinov2(OPTIONS)
    for picture, least in ((photo("coffee"), 0.985), (Image.open(BytesIO(drawing(size=(300, 220)))), 0.93)):
        ours, theirs = (unit(model.look(picture, 16, 21)[1]) for model in (quantized, exact))
        assert (ours * theirs).sum(axis=-1).mean() > least


@pytest.mark.reference
@pytest.mark.parametrize("kind", ["float32", "float16", "int8", runtimes.KERNELS])
def test_the_model_agrees_with_transformers(kind, monkeypatch):
    import torch
    import transformers

    runtimes.use(monkeypatch, dinov2, kind)
    ours, least = dinov2.Dinov2(OPTIONS), {"float32": 0.9999, "float16": 0.9995, "int8": 0.975, "kernels": 0.995}[kind]
    theirs = transformers.AutoModel.from_pretrained(dinov2.WEIGHTS.repository, revision=dinov2.WEIGHTS.revision)
    for name, (rows, columns) in zip(PHOTOS, [(18, 19), (15, 23), (16, 21), (8, 42)], strict=True):
        picture = photo(name).resize((columns * dinov2.PATCH, rows * dinov2.PATCH))
        pixels = (np.asarray(picture, np.float32) / 255 - dinov2_weights.PIXEL_MEAN) / dinov2_weights.PIXEL_DEVIATION
        with torch.no_grad():
            expected = unit(theirs(torch.tensor(pixels).permute(2, 0, 1)[None]).last_hidden_state[0].numpy())
        subject, tokens = ours.look(picture, rows, columns)
        assert unit(subject) @ expected[0] > least
        assert (unit(tokens.reshape(rows * columns, -1)) * expected[dinov2.SPECIAL_TOKENS :]).sum(axis=1).mean() > least
