"""What a judgement is bound to, and that requests and pages can be relied on."""

from concurrent.futures import ThreadPoolExecutor

import pytest

import regionseek
from regionseek_core import v1
from tests.pictures import fill, ids, picture


@pytest.fixture
def session(photos):
    return fill(photos, 12).start_session(picture(50), limit=4)


def rounds_of(store, photos, session):
    state = store.stub.GetSession(v1.GetSessionRequest(collection=photos.name, session_id=session.id))
    return [[(each.id, each.relevant, each.region) for each in judged.judgements] for judged in state.rounds]


def test_a_judgement_ends_with_its_picture(photos, session):
    session.feedback(relevant=["1", "2"], irrelevant=["3"])
    photos.add(picture(70), "1")
    photos.delete("3")
    photos.add(picture(71), "3")
    photos.wait(timeout=60)
    assert session.judgements == {"2": True}
    assert {"1", "3"} < set(ids(session.page(0, 20)))
    assert session.hits == photos.start_session(picture(50), limit=4).feedback(relevant=["2"])


def test_a_judgement_must_say_whether_it_is_relevant(store, photos, session):
    request = v1.GiveFeedbackRequest(collection=photos.name, session_id=session.id, judgements=[{"id": "1"}])
    with pytest.raises(regionseek.InvalidArgument, match="'1' needs `relevant`"):
        store.stub.GiveFeedback(request)
    assert session.judgements == {}


def test_two_regions_of_one_image_are_both_learned_from(store, photos, session):
    session.feedback(relevant=[("1", 0)])
    one = session.hits
    both = session.feedback(relevant=[("1", 1)])
    assert rounds_of(store, photos, session) == [[("1", True, 0)], [("1", True, 1)]]
    other = photos.start_session(picture(50), limit=4).feedback(relevant=[("1", 1)])
    assert both not in (one, other)
    session.feedback(irrelevant=[("1", 1)])
    assert session.judgements == {"1": True}
    session.feedback(irrelevant=["1"])
    assert session.judgements == {"1": False}


def test_a_region_is_named_by_a_match_or_an_index_that_the_image_has(store, photos, session):
    hit = session.hits[0]
    session.feedback(relevant=[(hit, hit.matches[-1])], irrelevant=[("11", 0)] * (hit.id != "11"))
    assert rounds_of(store, photos, session)[0][0] == (hit.id, True, hit.matches[-1].region)
    with pytest.raises(regionseek.InvalidArgument, match="region of '1' must be from 0"):
        session.feedback(relevant=[("1", 99)])
    with pytest.raises(regionseek.InvalidArgument, match="both relevant and irrelevant"):
        session.feedback(relevant=[("1", 0)], irrelevant=["1"])


def test_a_request_whose_reply_was_lost_is_applied_once(store, photos, session, monkeypatch):
    def losing_the_reply(name):
        send = getattr(store.stub, name)

        def once(request):
            send(request)
            monkeypatch.undo()
            raise regionseek.Unavailable("the reply was lost")

        monkeypatch.setattr(store.stub, name, once)
        return pytest.raises(regionseek.Unavailable)

    session.feedback(relevant=["1"])
    with losing_the_reply("GiveFeedback"):
        session.feedback(relevant=["2"])
    session.feedback(relevant=["2"])
    assert len(rounds_of(store, photos, session)) == 2
    with losing_the_reply("UndoFeedback"):
        session.undo()
    session.undo()
    assert session.judgements == {"1": True}
    session.undo()
    assert session.judgements == {}


def test_a_late_repeat_does_not_bring_back_an_undone_round(store, photos, session):
    names = {"collection": photos.name, "session_id": session.id}
    request = v1.GiveFeedbackRequest(**names, request_id="r", judgements=[{"id": "1", "relevant": True}])
    store.stub.GiveFeedback(request)
    session.undo()
    assert not store.stub.GiveFeedback(request).rounds


def test_rounds_given_at_once_are_all_kept(photos, session):
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(lambda name: photos.get_session(session.id).feedback(relevant=[name]), "1234"))
    assert session.judgements == dict.fromkeys("1234", True)


def test_pages_neither_repeat_nor_skip_while_images_arrive(photos, session):
    shown = list(session.hits)
    for number in range(4):
        photos.add(picture(50), f"twin {number}")
        photos.wait(timeout=60)
        shown += session.page(len(shown))
    assert sorted(ids(shown)) == ids(photos.list())
    assert session.page(0, 50) == shown
    assert photos.get_session(session.id).hits == session.hits == shown[:4]
    assert [hit.score for hit in shown] == sorted((hit.score for hit in shown), reverse=True)
    assert ids(session.feedback(irrelevant=[shown[0]]))[0].startswith("twin")
