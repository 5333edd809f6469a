import pytest

import regionseek
from tests.pictures import fill, ids, picture

PROFILES = {
    "classic-drm": ["drm", "srm", "global", "firm", "irm"],
    "classic-firm": ["firm", "irm", "drm", "srm", "global"],
    "classic-irurf": ["irurf"],
    "dinov2": ["adaptive", "drm", "firm", "irm", "srm", "global"],
}
COUNT = 110  # enough for a codebook


@pytest.fixture(scope="module")
def filled(store):
    made = {}

    def of(profile):
        if profile not in made:
            made[profile] = fill(store.create_collection(f"search-{profile}", profile), COUNT)
        return made[profile]

    return of


@pytest.fixture(params=[(profile, method) for profile, methods in PROFILES.items() for method in methods], ids=" ".join)
def searching(request, filled):
    profile, method = request.param
    return filled(profile), method


def test_every_method_returns_all_that_it_is_asked_for_best_first(searching):
    photos, method = searching
    for boxes in (None, [(0.2, 0.2, 0.8, 0.8)], [(0, 0, 0.5, 1), (0.5, 0, 1, 1)]):
        for limit in (7, 1000):
            hits = photos.search(image_id="5", boxes=boxes, limit=limit, method=method)
            assert len(set(ids(hits)) - {"5"}) == len(hits) == min(limit, COUNT - 1)
            assert [hit.score for hit in hits] == sorted((hit.score for hit in hits), reverse=True)
        for match in hits[0].matches:
            assert match.box == photos.get(hits[0].id).regions[match.region].box
            assert 0 <= match.part < len(hits.regions)


def test_every_method_applies_the_filter_before_the_limit(searching):
    photos, method = searching
    assert sorted(ids(photos.search(picture(3), where={"n": {"$in": [17, 88]}}, method=method))) == ["17", "88"]
    hits = photos.search(picture(3), where={"n": {"$gte": 60}}, limit=40, method=method)
    assert len(hits) == 40
    assert min(hit.metadata["n"] for hit in hits) >= 60


def test_every_method_learns_in_a_session(searching):
    photos, method = searching
    session = photos.start_session(image_id="5", limit=10, method=method)
    liked, disliked = ids(session.hits)[:2], ids(session.hits)[2:]
    session.feedback(liked, disliked)
    assert len(session.hits) == 10
    assert not {"5", *liked, *disliked} & set(ids(session.hits))
    assert sum(region.weight for region in session.regions) == pytest.approx(1, abs=1e-4)


@pytest.mark.parametrize("profile", PROFILES)
def test_pages_follow_on_from_each_other(filled, profile):
    photos = filled(profile)
    pages = [photos.search(image_id="5", limit=30, offset=offset, exhaustive=True) for offset in range(0, 150, 30)]
    assert [hit.id for page in pages for hit in page] == ids(photos.search(image_id="5", limit=1000, exhaustive=True))
    assert pages[-1] == []


@pytest.mark.parametrize(
    ("options", "advice"),
    [
        ({"boxes": [(10, 20, 300, 200)]}, "pixels"),
        ({"boxes": [(0.8, 0.1, 0.2, 0.9)]}, "inside out"),
        ({"boxes": [(0.1, 0.1, float("nan"), 0.9)]}, "fractions"),
        ({"boxes": (0.1, 0.1, 0.5, 0.9)}, "goes in a list"),
        ({"boxes": [(0.1, 0.1, 0.5, 0.9)] * 17}, "limit is 16"),
        ({"unwanted": [(0.1, 0.1, 0.5, 0.9)]}, "'firm' cannot use unwanted"),
        ({"where": {"n": {"$regex": "a"}}}, r"\$regex.*\$gte"),
        ({"method": "adaptive"}, "'adaptive' does not work with the profile 'classic-firm'"),
        ({"method": "best"}, "no method 'best'.*firm, irm"),
        ({"limit": 0}, "1 to 1,000"),
        ({"limit": 1001}, "1 to 1,000"),
        ({"limit": "5"}, "limit cannot be"),
        ({"offset": -1}, "0 to 10,000"),
        ({"image": b"another"}, "not both"),
        ({"image_id": None, "text": "a cat"}, "cannot search by text"),
        ({"image_id": None, "image": b"text"}, "not an image"),
        ({"image_id": None, "image": "/nowhere.jpg"}, "No such file"),
    ],
)
def test_a_bad_search_is_told_what_to_do(filled, options, advice):
    with pytest.raises(regionseek.InvalidArgument, match=advice):
        filled("classic-firm").search(**{"image_id": "5"} | options)


def test_an_unknown_image_is_named(filled):
    with pytest.raises(regionseek.NotFound, match="no image 'typo'"):
        filled("classic-firm").search(image_id="typo")


def test_term_weights_follow_adds_and_deletes(store, name):
    def scores(photos):
        return {hit.id: hit.score for hit in photos.search(picture(1), exhaustive=True, limit=100)}

    changed = fill(store.create_collection(name, "classic-irurf"), 30)
    before = scores(changed)
    changed.delete(where={"n": {"$gte": 10}})
    assert scores(changed) == pytest.approx(scores(fill(store.create_collection(name + "b", "classic-irurf"), 10)))
    assert scores(changed) != pytest.approx({image_id: before[image_id] for image_id in scores(changed)})
