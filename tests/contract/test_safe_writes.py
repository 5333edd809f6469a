"""Writes that must not destroy or expose more than they say."""

import threading

import pytest

import regionseek
from regionseek_core import v1
from tests.contract.test_moved_files import with_keyword
from tests.pictures import fill, ids, picture

VACUOUS = [
    {"$and": []},
    {"$not": {"$or": []}},
    {"$or": [{"n": 1}, {}]},
    {"$and": [{}, {"$and": []}]},
    {"n": {"$not": {"$in": []}}},
    {"$not": {"$not": {}}},
]


def test_a_filter_that_everything_passes_by_its_form_is_refused(store, photos):
    fill(photos, 3)
    for where in VACUOUS:
        with pytest.raises(regionseek.InvalidArgument, match="Every image passes"):
            photos.delete(where=where)
    for where in ({}, *VACUOUS):
        with pytest.raises(regionseek.InvalidArgument, match="Every image passes"):
            store.create_key("read", where=where)
    assert photos.delete(where={"n": {"$in": []}}) == 0
    assert photos.delete(where={"n": 1, "$and": []}) == 1


@pytest.mark.parametrize(
    ("stored", "changed", "removed", "expected"),
    [
        ({"size": {"w": 1, "h": 2}}, {"size.w": 5}, ["size.h"], {"size": {"w": 5}}),
        ({}, {"a.b.c": 1, "a.d": 2}, ["x.y"], {"a": {"b": {"c": 1}, "d": 2}}),
        ({"size.w": 1, "size.h": 2}, {"size.w": 5}, ["size.h"], {"size.w": 5}),
        ({"faces": [{"name": "a", "age": 1}, {"age": 2}]}, {}, ["faces.age"], {"faces": [{"name": "a"}, {}]}),
        ({"size": 3}, {"size.w": 5}, ["size"], {"size": {"w": 5}}),
        ({"cafe\u0301": {"a": 1}}, {"caf\u00e9.b": 2, "No.": 3}, [], {"cafe\u0301": {"a": 1, "b": 2}, "No.": 3}),
    ],
)
def test_a_dotted_name_means_in_an_update_what_it_means_in_a_filter(photos, stored, changed, removed, expected):
    photos.add(picture(), "a", stored)
    photos.update_metadata("a", changed, removed)
    assert photos.get("a").metadata == expected


def test_a_dotted_update_that_would_destroy_a_value_is_refused(photos):
    photos.add(picture(), "a", {"size": 3})
    for changed, removed in (({"size.w": 5}, []), ({"a": {}, "a.b": 1}, []), ({"a": {"b": 1}}, ["a.b"])):
        with pytest.raises(regionseek.InvalidArgument):
            photos.update_metadata("a", changed, removed)
    assert photos.get("a").metadata == {"size": 3}


def test_without_replace_only_the_first_add_of_an_id_applies(photos):
    results = photos.add_many([regionseek.NewImage(picture(n), "a", {"n": n}) for n in (1, 2, 1)], replace=False)
    assert [(each.outcome, each.identical) for each in results] == [
        ("applied", False),
        ("refused", False),
        ("refused", True),
    ]
    with pytest.raises(regionseek.AlreadyExists):
        photos.add(picture(3), "a", replace=False)
    assert (photos.get("a").metadata, photos.delete("a")) == ({"n": 1}, 1)
    assert photos.add(picture(3), "a", replace=False).outcome == "applied"


def test_a_judgement_survives_the_same_pixels_but_not_another_picture(photos):
    session = fill(photos, 3).start_session(picture())
    session.feedback(relevant=["0", "1", "2"])
    for image_id, data in enumerate([picture(0), with_keyword(picture(1), "x"), picture(9)]):
        photos.add(data, str(image_id), {"new": True})
    photos.wait(timeout=60)
    assert session.judgements == {"0": True, "1": True}
    assert photos.get("1").metadata == {"new": True, "keywords": ["x"]}
    assert photos.preview("0") and photos.mask("1", 0)


def test_an_upload_does_not_go_on_into_a_new_collection_of_the_same_name(store, photos):
    def recreate():
        store.delete_collection(photos.name)
        store.create_collection(photos.name, "classic-firm")

    def items():
        recreate()
        yield picture()

    with pytest.raises(regionseek.NotFound, match="deleted during this upload"):
        photos.add_many(items())

    def batches():
        for number in range(2):
            yield v1.AddImagesRequest(collection=photos.name, images=[v1.NewImage(id="a", data=picture(number))])
            assert replaced.wait(60)

    replaced = threading.Event()
    answers = store.stub.StreamImages(batches())
    next(answers)
    recreate()
    replaced.set()
    with pytest.raises(regionseek.NotFound, match="deleted during this upload"):
        next(answers)
    assert photos.wait(timeout=60).ready == 0


def test_an_upload_goes_on_through_reindexing(photos):
    def items():
        yield picture(0)
        photos.reindex("classic-drm")
        photos.wait(timeout=60)
        yield picture(1)

    assert [each.outcome for each in photos.add_many(items())] == ["applied"] * 2
    assert (photos.wait(timeout=60).ready, photos.profile) == (2, "classic-drm")


def test_a_delete_by_filter_treats_a_pending_replacement_as_done(tmp_path):
    with regionseek.open(tmp_path) as store:
        fill(store.create_collection("photos", "classic-firm"), 2)
    with regionseek.open(tmp_path, workers=0) as store:
        photos = store.get_collection("photos")
        photos.add(picture(5), "0", {"n": 5})
        photos.add(picture(6), "1", {"n": 6})
        photos.update_metadata("1", {"late": True})
        assert (photos.delete(where={"n": {"$in": [5, 1]}}), ids(photos.search(picture()))) == (1, [])
    with regionseek.open(tmp_path) as store:
        photos = store.get_collection("photos")
        photos.wait(timeout=60)
        assert [(hit.id, hit.metadata) for hit in photos.search(picture())] == [("1", {"n": 6, "late": True})]
