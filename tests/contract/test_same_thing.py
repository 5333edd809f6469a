"""The very same thing comes first, with its place and a confidence, on real models."""

import pytest
from PIL import ImageOps

from benchmarks.edits import EDITS, receipt
from regionseek_services.matching import retrieving
from tests.pictures import ids
from tests.scenes import jpeg, part, pasted, scene
from tools.sample_photos import photo

PIECE, IN_COLLAGE, BESIDE = (0.25, 0.05, 0.7, 0.5), (0.55, 0.5, 0.95, 0.9), (0.05, 0.1, 0.45, 0.5)
CROP = jpeg(ImageOps.mirror(part(photo("astronaut"), PIECE)), 60)


def pictures():
    named = {name: photo(name) for name in ("astronaut", "rocket", "coins", "brick", "grass", "camera")}
    collage = pasted(photo("coffee"), scene(99, (900, 600)), IN_COLLAGE)
    named |= {"collage": collage, "both": pasted(photo("rocket"), collage.transpose(0), (0.55, 0.05, 0.95, 0.45))}
    named |= {f"paid-{amount}": receipt(amount) for amount in ("133", "138")}
    return named | {f"scene-{seed}": scene(seed) for seed in range(10)}


def stocked(store, name, profile):
    collection = store.create_collection(name, profile)
    collection.add_many({"id": id, "image": jpeg(each), "metadata": {"name": id}} for id, each in pictures().items())
    assert collection.wait(timeout=300).failed == 0
    return collection


@pytest.fixture(scope="module")
def library(store):
    yield stocked(store, "same-thing", "hybrid")
    store.delete_collection("same-thing")


def test_a_mirrored_crop_finds_its_source_and_its_place(library):
    first, second, *_ = library.search(CROP)
    assert (first.id, first.verified, second.verified) == ("astronaut", True, False)
    assert first.confidence > 0.95 > 0.3 > second.confidence
    assert tuple(first.matches[0].box) == pytest.approx(PIECE, abs=0.02)


def test_a_photo_is_found_inside_collages(library):
    hits = library.find_copies(jpeg(photo("coffee")))
    boxes = {hit.id: tuple(hit.matches[0].box) for hit in hits}
    assert boxes.keys() == {"collage", "both"}
    assert boxes["collage"] == pytest.approx(IN_COLLAGE, abs=0.02)


def test_a_stored_image_and_a_box_on_it_find_what_they_hold(library):
    assert "rocket" in ids(library.find_copies(image_id="both"))
    assert ids(library.search(image_id="collage", boxes=[IN_COLLAGE], min_confidence=0.5)) == ["both"]


def test_several_boxes_are_each_placed(library):
    query = pasted(photo("rocket"), pasted(photo("coffee"), scene(50, (900, 600)), IN_COLLAGE), BESIDE)
    [hit] = library.search(jpeg(query), boxes=[BESIDE, IN_COLLAGE], min_confidence=0.5)
    assert hit.id == "both"
    assert [match.box[0] for match in hit.matches] == pytest.approx([0.55, 0.05], abs=0.02)


def test_an_absent_thing_gives_its_limit_but_nothing_confident(library):
    cat = jpeg(photo("chelsea"))
    assert len(library.search(cat, limit=15)) == 15
    assert library.search(cat, min_confidence=0.5) == library.find_copies(cat) == []


def test_a_filter_holds_for_verified_hits_too(library):
    assert ids(library.find_copies(jpeg(photo("coffee")), where={"$not": {"name": "collage"}})) == ["both"]


def test_scores_fall_and_pages_agree(library):
    whole = library.search(CROP, limit=20)
    assert [hit.score for hit in whole] == sorted((hit.score for hit in whole), reverse=True)
    assert [hit for offset in range(0, 20, 2) for hit in library.search(CROP, limit=2, offset=offset)] == whole


def test_a_session_starts_with_the_same_thing_and_feedback_keeps_confidences(library):
    session = library.start_session(CROP, limit=5)
    assert (session.hits[0].id, session.hits[0].verified) == ("astronaut", True)
    session.feedback(session.hits[:1], session.hits[1:])
    assert all(0 <= hit.confidence <= 1 for hit in session.hits)


@pytest.mark.parametrize("method", ["drm", "global"])
def test_every_method_gives_confidences(library, method):
    hits = library.search(CROP, method=method, limit=20)
    assert [hit.id for hit in hits if hit.confidence > 0.5] == ["astronaut"]
    assert all(0 <= hit.confidence <= 1 for hit in library.search(text="a rocket", method=method))


def test_another_receipt_of_the_layout_is_not_the_same_picture(library):
    query = jpeg(receipt("138").reduce(2))
    assert ids(library.find_copies(query)) == ids(library.search(query, min_confidence=0.5)) == ["paid-138"]


@pytest.mark.parametrize("profile", ["dinov2", "siglip2"])
def test_a_profile_without_keypoints_finds_copies_and_has_confidences(embedded, name, profile):
    library = stocked(embedded, name, profile)
    [hit] = library.find_copies(CROP)
    assert (hit.id, tuple(hit.matches[0].box)) == ("astronaut", pytest.approx(PIECE, abs=0.02))
    assert ids(library.search(jpeg(EDITS["halved"](photo("rocket"))), min_confidence=0.5))[0] == "rocket"
    assert library.search(jpeg(photo("chelsea")), min_confidence=0.5) == []


def test_confidence_stays_when_unrelated_images_and_a_codebook_arrive(embedded, name):
    library, queries = (
        stocked(embedded, name, "hybrid"),
        (CROP, jpeg(photo("chelsea")), jpeg(part(photo("coins"), PIECE))),
    )
    before = [library.search(query)[0].confidence for query in queries]
    library.add_many({"image": jpeg(scene(seed, (160, 120)))} for seed in range(100, 185))
    library.wait(timeout=300)
    assert library.status().codebook_version
    assert [library.search(query)[0].confidence for query in queries] == pytest.approx(before, abs=0.1)


def test_more_copies_than_one_round_verifies_are_all_found_in_one_order(embedded, name, monkeypatch):
    monkeypatch.setattr(retrieving, "_LOOKALIKES", (4, 4))
    monkeypatch.setattr(retrieving, "_VOTED", 2)
    monkeypatch.setattr(retrieving, "WIDTHS", (0, 10, 40))
    library = embedded.create_collection(name, "hybrid")
    library.add_many({"image": jpeg(photo("coffee").reduce(2), quality)} for quality in range(50, 68))
    library.wait()
    every = ids(library.find_copies(jpeg(photo("coffee")), limit=50))
    assert len(every) == 18
    assert ids(library.find_copies(jpeg(photo("coffee")), limit=3)) == every[:3]
