"""The real weights: against transformers, and on real photos."""

from io import BytesIO

import numpy as np
import pytest
from PIL import Image

from regionseek_core.fields.siglip2 import SIGLIP2_FIELD
from regionseek_core.models import siglip2
from regionseek_core.models.options import ModelOptions
from regionseek_core.vectors import unit
from regionseek_services.settings import Settings
from tests.core.models import runtimes
from tools.sample_photos import photo

pytestmark = pytest.mark.reference

PHOTOS = ["astronaut", "chelsea", "coffee", "rocket", "camera", "coins"]
TEXTS = ["a photo of a cat", "eine tasse kaffee", "宇宙飛行士 🚀", "a very long story " * 30]


@pytest.fixture(scope="module")
def expected():
    import torch
    import transformers

    source = {"pretrained_model_name_or_path": siglip2.WEIGHTS.repository, "revision": siglip2.WEIGHTS.revision}
    model, tokenizer = (kind.from_pretrained(**source) for kind in (transformers.AutoModel, transformers.AutoTokenizer))
    ids = tokenizer(TEXTS, padding="max_length", max_length=64, truncation=True, return_tensors="pt").input_ids
    pixels = np.stack([photo(name).resize((224, 224), Image.Resampling.BILINEAR) for name in PHOTOS])
    with torch.no_grad():
        images = model.vision_model(torch.tensor(pixels).permute(0, 3, 1, 2) / 127.5 - 1)
        # Among equal tokens, attention is even.
        wholes = model.vision_model.head(images.last_hidden_state.mean(dim=1, keepdim=True))
        return [unit(each.numpy()) for each in (images.pooler_output, wholes, model.text_model(ids).pooler_output)]


def cosines(options, expected):
    encoder, box = SIGLIP2_FIELD.load(options), np.array([[0, 0, 1, 1]], np.float32)
    images = [encoder.analyse(photo(name)).query(box).features for name in PHOTOS]
    found = [[each.global_embedding for each in images], [each.regions[0] for each in images]]
    tower = siglip2.TextTower(options)
    found.append([unit(tower.embed(text)) for text in TEXTS])
    return np.concatenate([(np.array(ours) * theirs).sum(axis=1) for ours, theirs in zip(found, expected, strict=True)])


@pytest.mark.parametrize("kind", ["float32", "float16"])
def test_the_float_graphs_equal_transformers(kind, expected, monkeypatch):
    runtimes.use(monkeypatch, siglip2, kind)
    assert cosines(ModelOptions(Settings.load().cache, device="cpu"), expected).min() > 0.9995


@pytest.mark.parametrize("kind", ["int8", runtimes.KERNELS])
def test_int8_stays_close_to_transformers(kind, expected, monkeypatch):
    runtimes.use(monkeypatch, siglip2, kind)
    found = cosines(ModelOptions(Settings.load().cache, device="cpu"), expected)
    assert found.mean() > 0.99
    assert found.min() > 0.98


def test_words_find_things_and_their_places_in_real_photos(embedded, name, sample):
    folder, labels = sample
    collection = embedded.create_collection(name, "siglip2")
    collection.add_folder(folder)
    collection.wait()
    for text, label in {"a cat": "cat", "a cup of coffee": "coffee", "ein Astronaut": "astronaut"}.items():
        hits = collection.search(text=text, limit=10)
        assert all(label in labels[hit.id] for hit in hits)
        inside = []
        for hit in hits:
            mask = Image.open(BytesIO(collection.mask(hit.id, hit.matches[0].region))).getchannel("A")
            places = (np.argwhere(mask)[:, ::-1] + 0.5) / mask.size
            box = labels[hit.id][label]
            inside.append(((places > box[:2]) & (places < box[2:])).all(axis=1).mean())
        assert np.mean(inside) > 0.5
