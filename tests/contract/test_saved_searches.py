import pytest

import regionseek
from tests.photos import CAT, CROPPED_CAT, OTHERS, SMALL_CAT, photo
from tests.pictures import ids


@pytest.fixture
def album(store, name):
    yield store.create_collection(name, "hybrid")
    store.delete_collection(name)


def add(album, pictures, metadata=None):
    album.add_many({"image": image, "id": name, "metadata": metadata} for name, image in pictures.items())
    assert album.wait(timeout=120).failed == 0


def matches(album):
    return sorted((event.search, event.image_id) for event in album.events() if event.type == "search.matched")


def brands(album):
    return {image.id: image.metadata["brands"] for image in album.list() if "brands" in image.metadata}


def test_new_images_that_match_emit_an_event_with_confidence_and_box(album):
    add(album, {"earlier": SMALL_CAT})
    album.save_search("face", photo("chelsea", (0.2, 0.2, 0.7, 0.9)))
    album.save_search("elsewhere", CAT, where={"album": "other"})
    add(album, OTHERS | {"cat": CAT})
    [event] = [event for event in album.events() if event.type == "search.matched"]
    assert (event.search, event.image_id, event.confidence > 0.9) == ("face", "cat", True)
    assert event.box == pytest.approx((0.2, 0.2, 0.7, 0.9), abs=0.04)


def test_a_search_outlives_its_example_and_reindexing(album):
    add(album, OTHERS | {"example": CAT})
    album.save_search("cat", image_id="example")
    album.delete("example")
    album.reindex("classic-firm")
    album.wait(timeout=120)
    add(album, {"unseen": SMALL_CAT})
    assert "no confidence" in album.list_saved_searches()[0].error
    album.reindex("dinov2")
    album.wait(timeout=120)
    add(album, {"cat": CAT, "coffee again": OTHERS["coffee"]})
    assert (matches(album), album.list_saved_searches()[0].error) == ([("cat", "cat")], None)


def test_a_session_tags_past_and_future_and_takes_back_only_its_own(album):
    add(album, OTHERS | {"a": CAT, "b": CROPPED_CAT, "edited": SMALL_CAT})
    add(album, {"by hand": SMALL_CAT}, {"brands": ["felix"]})
    session = album.start_session(CAT)
    session.feedback(relevant=["a", "b"], irrelevant=["coffee", "rocket"])
    assert session.save("felix", tag={"brands": "felix"}).judgements == 4
    add(album, {"later": CROPPED_CAT, "again": CAT}, {"brands": ["other"]})
    tagged = {name: ["felix"] for name in ["a", "b", "edited", "by hand"]}
    assert brands(album) == tagged | {name: ["other", "felix"] for name in ["later", "again"]}
    assert matches(album) == [("felix", "again"), ("felix", "later")]

    album.update_metadata("edited", add={"brands": ["felix"]})
    album.add(CAT, "again", {"brands": ["felix"]})
    album.wait(timeout=120)
    assert album.delete_saved_search("felix", untag=True) == 3
    assert brands(album) == {name: ["felix"] for name in ["edited", "by hand", "again"]} | {"later": ["other"]}
    assert album.list_saved_searches() == []


def test_a_tag_that_two_searches_gave_stays_until_both_take_it_back(album):
    add(album, {"cat": CAT, "coffee": OTHERS["coffee"]})
    for name in ("one", "two"):
        album.save_search(name, CROPPED_CAT, tag={"brands": "felix"})
    album.wait(timeout=120)
    assert (album.delete_saved_search("one", untag=True), brands(album)) == (0, {"cat": ["felix"]})
    assert (album.delete_saved_search("two", untag=True), brands(album)) == (1, {})


def test_a_tag_that_a_person_removed_does_not_return_with_a_rename(album, tmp_path):
    (tmp_path / "cat.jpg").write_bytes(CAT)
    album.save_search("cat", CAT, tag={"brands": "felix"})
    album.add_folder(tmp_path)
    album.wait(timeout=120)
    assert brands(album) == {"cat.jpg": ["felix"]}
    album.update_metadata("cat.jpg", remove=["brands"])
    (tmp_path / "cat.jpg").rename(tmp_path / "tom.jpg")
    album.add_folder(tmp_path, prune=True)
    album.wait(timeout=120)
    assert (ids(album.list()), brands(album)) == (["tom.jpg"], {})


def test_bad_requests_are_refused_by_name(album, store, name):
    album.save_search("cat", CAT)
    for error, message, call in [
        (regionseek.AlreadyExists, "'cat' already", lambda: album.save_search("cat", CAT)),
        (regionseek.InvalidArgument, "from 0.01 to 1", lambda: album.save_search("all", CAT, min_confidence=0)),
        (regionseek.InvalidArgument, "one text, number", lambda: album.save_search("b", CAT, tag={"a": ["x"]})),
        (regionseek.InvalidArgument, "Say what to search for", lambda: album.save_search("nothing")),
        (regionseek.NotFound, "no saved search 'dog'", lambda: album.delete_saved_search("dog")),
    ]:
        with pytest.raises(error, match=message):
            call()
    with pytest.raises(regionseek.InvalidArgument, match="'classic-firm' has no confidence"):
        store.create_collection(f"{name}-classic", "classic-firm").save_search("cat", CAT)
    store.delete_collection(f"{name}-classic")
