"""The default profile and method, on real photos."""

from io import BytesIO
from statistics import correlation, fmean

import pytest
from PIL import Image, ImageCms

from tests.pictures import ids


@pytest.fixture(scope="module")
def photos(store, sample):
    collection = store.create_collection("sample")
    collection.add_folder(sample[0])
    assert collection.wait(timeout=500).ready == 120
    return collection


@pytest.fixture(scope="module")
def labels(sample):
    return sample[1]


def precision(hits, labels, *wanted):
    return fmean(set(wanted) <= labels[hit.id].keys() for hit in hits)


def within(box, outer):
    """The share of a box that lies in another."""
    width, height = (max(0, min(box[n + 2], outer[n + 2]) - max(box[n], outer[n])) for n in (0, 1))
    return width * height / ((box[2] - box[0]) * (box[3] - box[1]))


def crowded(labels, thing):
    return [name for name, things in labels.items() if thing in things and len(things) == 3]


def test_a_picture_finds_itself_first(photos, sample, labels):
    for name in list(labels)[:4]:
        assert photos.search(sample[0] / name)[0].id == name


@pytest.mark.parametrize("thing", ["cat", "coffee", "astronaut", "rocket"])
def test_a_box_finds_that_thing_and_says_where(photos, labels, thing):
    name = crowded(labels, thing)[0]
    hits = photos.search(image_id=name, boxes=[labels[name][thing]], limit=15)
    assert precision(hits, labels, thing) == 1
    assert fmean(within(hit.matches[0].box, labels[hit.id][thing]) for hit in hits) > 0.7


def test_several_boxes_mean_all_of_those_things(photos, labels):
    name = next(name for name, things in labels.items() if {"cat", "coffee"} <= things.keys())
    hits = photos.search(image_id=name, boxes=[labels[name]["cat"], labels[name]["coffee"]], limit=5)
    assert precision(hits, labels, "cat", "coffee") == 1
    for part, thing in enumerate(["cat", "coffee"]):
        [match] = [match for match in hits[0].matches if match.part == part]
        assert within(match.box, labels[hits[0].id][thing]) > 0.5


def converse(photos, labels, name, thing, rounds):
    session = photos.start_session(image_id=name, limit=10)
    for _ in range(rounds):
        page = session.hits
        session.feedback(
            [hit for hit in page if thing in labels[hit.id]], [hit for hit in page if thing not in labels[hit.id]]
        )
    return session


def test_feedback_learns_which_thing_is_wanted(photos, labels):
    name = crowded(labels, "coffee")[0]
    session = converse(photos, labels, name, "coffee", rounds=2)
    assert (
        precision(converse(photos, labels, name, "coffee", 0).hits, labels, "coffee")
        < precision(session.hits, labels, "coffee")
        == 1
    )
    assert within(max(session.regions, key=lambda region: region.weight).box, labels[name]["coffee"]) > 0.5


def test_finished_sessions_give_suggestions_from_the_first_page_until_the_log_is_cleared(photos, labels):
    asked, *earlier = crowded(labels, "cat")
    assert photos.start_session(image_id=asked).suggestions == []
    converse(photos, labels, earlier[0], "cat", rounds=2).finish(learn=False)
    assert photos.start_session(image_id=asked).suggestions == []
    for name in earlier[:5]:
        converse(photos, labels, name, "cat", rounds=2).finish()
    session = photos.start_session(image_id=asked, limit=10)
    assert precision(session.suggestions, labels, "cat") >= 0.9
    hidden = session.suggestions[0].id
    photos.update_metadata(hidden, {"hidden": True})
    assert hidden not in ids(photos.start_session(image_id=asked, where={"hidden": {"$exists": False}}).suggestions)
    photos.clear_log()
    assert photos.start_session(image_id=asked).suggestions == []


def saved(image, kind, **options):
    output = BytesIO()
    image.save(output, kind, **options)
    return output.getvalue()


def turned(orientation, undo):
    exif = Image.Exif()
    exif[0x0112] = orientation
    return lambda image: saved(image.transpose(undo), "PNG", exif=exif)


def heic(image):
    import pillow_heif

    output = BytesIO()
    pillow_heif.from_pillow(image).save(output, quality=95)
    return output.getvalue()


def in_lab(image):
    profiles = [ImageCms.createProfile(name) for name in ("sRGB", "LAB")]
    return saved(ImageCms.profileToProfile(image, *profiles, outputMode="LAB"), "TIFF")


Turn = Image.Transpose
UNDOING = [
    Turn.FLIP_LEFT_RIGHT,
    Turn.ROTATE_180,
    Turn.FLIP_TOP_BOTTOM,
    Turn.TRANSPOSE,
    Turn.ROTATE_90,
    Turn.TRANSVERSE,
    Turn.ROTATE_270,
]
SAVINGS = {f"orientation {number}": turned(number, undo) for number, undo in enumerate(UNDOING, 2)} | {
    "CMYK": lambda image: saved(image.convert("CMYK"), "JPEG", quality=98),
    "Lab": in_lab,
    "transparency": lambda image: saved(image.convert("RGBA"), "PNG"),
    "animation": lambda image: saved(image, "WebP", lossless=True, save_all=True, append_images=[image.rotate(90)]),
    "AVIF": lambda image: saved(image, "AVIF", quality=95, speed=10),
    "HEIC": heic,
    "trailing data": lambda image: saved(image, "PNG") + b"\0\0\0\x18ftypmp42" * 1000,
    "enlarged": lambda image: saved(image.resize((2048, 1536), Image.Resampling.LANCZOS), "JPEG", quality=95),
}

LOSSY = ("CMYK", "Lab", "AVIF", "HEIC", "enlarged")


@pytest.mark.parametrize("saving", SAVINGS)
def test_a_photo_gives_the_same_results_however_it_was_saved(photos, sample, labels, saving):
    name = crowded(labels, "cat")[0]
    data, box = SAVINGS[saving](Image.open(sample[0] / name).convert("RGB")), labels[name]["cat"]
    assert photos.search(data)[0].id == name
    hits, clean = (photos.search(image, boxes=[box], limit=120) for image in (data, sample[0] / name))
    scores = [[hit.score for hit in sorted(page, key=lambda hit: hit.id)] for page in (hits, clean)]
    assert correlation(*scores) > 0.98 if saving in LOSSY else scores[0] == scores[1]
    expected = next(hit for hit in clean if hit.id == hits[0].id).matches[0].box
    assert hits[0].matches[0].box == pytest.approx(expected, abs=0.002 if saving in LOSSY else 0)  # within a pixel
    assert precision(hits[:15], labels, "cat") == 1
