"""Sessions and the feedback log through reindexing."""

import pytest

from tests.pictures import fill, ids, picture
from tests.waiting import eventually

BOX = (0.1, 0.1, 0.9, 0.9)


@pytest.fixture
def discs(store, name):
    """Even ids are red, and odd ones blue."""
    collection = store.create_collection(name, "classic-drm")
    collection.add_many({"image": picture(n, ["red", "blue"][n % 2]), "id": str(n)} for n in range(24))
    collection.wait(timeout=60)
    yield collection
    store.delete_collection(name)


def reindexed(collection, profile):
    collection.reindex(profile)
    collection.wait(timeout=120)
    assert collection.profile == profile
    return collection


@pytest.mark.parametrize("query", [{"image_id": "0"}, {"image_id": "0", "boxes": [BOX]}, {"image": picture(50)}])
def test_an_open_session_goes_on_under_the_new_profile(discs, query):
    def judged():
        session = discs.start_session(**query, limit=6)
        session.feedback(relevant=["2", ("4", BOX)], irrelevant=["1"])
        return session

    session = judged()
    reindexed(discs, "classic-firm")
    assert session.judgements == {"2": True, "4": True, "1": False}
    shared = set(ids(session.hits)) & set(ids(judged().hits))
    assert len(shared) == 6 if "image_id" in query else len(shared) >= 4  # an upload is kept as its preview
    assert "2" in ids(session.undo() and session.page(0, 30))


def test_the_log_is_learned_from_again_even_after_a_profile_that_could_not(discs):
    def converse():
        session = discs.start_session(image_id="0")
        session.feedback(relevant=["2", "4"], irrelevant=["1"])
        return session

    finished = converse()
    finished.feedback(relevant=["6", "8"])
    finished.finish()
    before = ids(converse().suggestions)
    assert before
    assert reindexed(discs, "classic-irurf").status().logged_sessions == 1
    reindexed(discs, "classic-drm")
    assert ids(eventually(lambda: converse().suggestions)) == before


def test_a_small_collection_is_searchable_without_being_held(store, name):
    """Many collections cost nothing until they are used."""
    idle = fill(store.create_collection(name, "classic-firm"), 3)
    assert not any(shard.loaded for shard in idle.status().shards)
    assert len(idle.search(image_id="0")) == 2
    assert all(shard.loaded for shard in idle.status().shards)
    store.delete_collection(name)
