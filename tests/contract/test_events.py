from concurrent.futures import ThreadPoolExecutor

import pytest

import regionseek
from regionseek_core import v1
from tests.events.feeds import add, summary
from tests.events.sites import running_site
from tests.pictures import fill, picture


def test_the_feed_reports_each_change_in_order_and_resumes_after_any_event(photos):
    add(photos, "a")
    photos.add(b"broken", "b")
    photos.wait()
    photos.update_metadata("a", {"n": 1})
    photos.add(picture(7), "a")
    photos.wait()
    photos.delete(["a", "b"])
    photos.delete("never-added", version=1)
    found = list(photos.events())
    assert summary(found) == [
        ("image.ready", "a"),
        ("image.failed", "b"),
        ("image.ready", "a"),
        ("image.deleted", "a"),
        ("image.deleted", "b"),
    ]
    assert [bool(event.error) for event in found] == [False, True, False, False, False]
    assert all(list(photos.events(event.cursor)) == found[index + 1 :] for index, event in enumerate(found))
    assert list(photos.events(newest_first=True)) == found[::-1]
    assert list(photos.events(found[2].cursor, newest_first=True)) == found[1::-1]
    assert list(photos.events(types="image.deleted")) == found[3:]
    assert list(photos.events("now")) == list(photos.events(photos.latest_cursor())) == []


@pytest.mark.parametrize("newest_first", [False, True])
def test_pages_join_without_gaps_or_repeats(store, photos, newest_first):
    request = v1.ListEventsRequest(collection=fill(photos, 4).name, limit=2, newest_first=newest_first)
    pages = []
    for _ in range(4):
        page = store.stub.ListEvents(request)
        pages.append([event.cursor for event in page.events])
        request.after = page.cursor
    cursors = [event.cursor for event in photos.events(newest_first=newest_first)]
    assert pages == [cursors[:2], cursors[2:], [], []]


def test_a_follower_goes_on_through_reindexing_which_itself_reports_nothing(photos):
    fill(photos, 3).add(b"broken", "bad")
    photos.wait()
    *_, last = photos.events()
    following = photos.events(last.cursor, follow=True)
    with ThreadPoolExecutor(1) as thread:
        waiting = thread.submit(next, following)
        photos.reindex("classic-drm")
        photos.wait()
        add(photos, "new")
        assert summary([waiting.result(30)]) == summary(photos.events(last.cursor)) == [("image.ready", "new")]
    assert photos.profile == "classic-drm"


def test_a_feed_ends_with_its_collection(store, photos):
    cursor, following = fill(photos, 1).latest_cursor(), photos.events(follow=True)
    next(following)
    add(photos, "new")
    next(following)
    store.delete_collection(photos.name)
    namesake = store.create_collection(photos.name, "classic-firm")
    assert list(namesake.events()) == []
    with pytest.raises(regionseek.InvalidArgument, match="earlier collection"):
        namesake.events(cursor)
    with pytest.raises(regionseek.NotFound):
        next(following)


def test_bad_requests_and_unlisted_hosts_are_refused(photos):
    for bad in ({"after": "7"}, {"types": ["ready"]}, {"types": []}, {"follow": True, "newest_first": True}):
        with pytest.raises(regionseek.InvalidArgument):
            photos.events(**bad)
    with running_site() as site:
        for refused in (lambda url: photos.add(url=url), photos.create_webhook):
            with pytest.raises(regionseek.PermissionDenied, match="REGIONSEEK_FETCH_HOSTS"):
                refused(site.page("/a.png", picture()))
