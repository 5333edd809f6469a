import numpy as np
import pytest

from regionseek_core.methods.adaptive.method import ADAPTIVE
from regionseek_core.methods.method import Neighbours
from tests.core.adaptive.world import ABSENT, CAR, CAT, DOG, TREE, World
from tests.core.planning import context_for

PREDICTOR = ADAPTIVE.predictor


def record_of(world, query):
    return PREDICTOR.record(query, context_for("adaptive", query, world))


def trace_of(world, query):
    return PREDICTOR.trace(query, context_for("adaptive", query, world))


def finished(world, thing):
    """Enough is judged to show that the other thing in the query is not wanted."""
    query = [thing, 10]
    return record_of(world, world.query(query, "whole", world.verdicts(query, thing, 40)))


def predict(world, records, *asked):
    log = PREDICTOR.prepare(records, world.projection)
    return PREDICTOR.predict(log, trace_of(world, world.query(*asked)))


def suggested(world, prediction, limit=20):
    return world.nearest(prediction.plan, limit).keys


def test_the_first_page_follows_the_session_that_fits(world):
    prediction = predict(world, [finished(world, CAR), finished(world, CAT)], [TREE, DOG, CAT], "whole")
    assert prediction.used == [1]
    assert world.shows(CAT, suggested(world, prediction)).all()


def test_nothing_is_suggested_when_no_session_fits(world):
    assert predict(world, [finished(world, CAR)], [TREE, DOG, CAT], "whole") is None


def test_of_two_fitting_sessions_both_are_served_until_feedback_decides(world):
    records, query = [finished(world, DOG), finished(world, CAT)], [TREE, DOG, CAT]
    hits = suggested(world, predict(world, records, query, "whole"), limit=8)
    assert (world.shows(DOG, hits) & world.shows(CAT, hits)).all()
    assert predict(world, records, query, "whole", world.verdicts(query, CAT)).used == [1]


def test_the_first_suggestions_lean_towards_what_the_hits_do_not_show(world, monkeypatch):
    records, query = [finished(world, DOG), finished(world, CAT)], [DOG, TREE, CAT]
    dogs = np.flatnonzero(world.shows(DOG) & ~world.shows(CAT))[:20]
    with monkeypatch.context() as patched:
        patched.setattr(world, "nearest", lambda *_: Neighbours(dogs, np.zeros(20), world.table.take(dogs)))
        prediction = predict(world, records, query, "whole")
    assert prediction.plan.weights[2] > 2 * prediction.plan.weights[0]
    assert world.shows(CAT, suggested(world, prediction, limit=60)).all()


def test_a_session_without_two_relevant_images_teaches_nothing(world):
    assert record_of(world, world.query([DOG], "whole", [(5, True), (6, False)])) is None


def test_careless_sessions_do_not_spoil_the_log(world):
    records, random = [finished(world, CAT) for _ in range(3)], np.random.default_rng(0)
    for _ in range(3):
        verdicts = [(key, random.random() < 0.5) for key in world.best([10, 11, CAT], "whole", limit=40)]
        records.append(record_of(world, world.query([10, 11, CAT], "whole", verdicts)))
    prediction = predict(world, [record for record in records if record], [TREE, DOG, CAT], "whole")
    assert world.shows(CAT, suggested(world, prediction)).all()


@pytest.mark.parametrize("dimensions", [24, 48])
def test_a_record_outlasts_the_codebook(world, dimensions):
    later, records = World(900, True, dimensions), [finished(world, CAT)]
    assert later.shows(CAT, suggested(later, predict(later, records, [TREE, DOG, CAT], "whole"))).all()
    assert predict(later, records, [TREE, DOG, CAR], "whole") is None


def test_words_get_only_suggestions_that_fit_them(world):
    records = [finished(world, CAT)]
    assert predict(world, records, [CAR], "text") is None
    assert predict(world, records, [ABSENT], "text") is None
    assert world.shows(CAT, suggested(world, predict(world, records, [CAT], "text"))).all()


def test_suggestions_respect_every_text_and_have_confidences(world):
    prediction = predict(world, [finished(world, CAT)], [CAT], "text", (), None, [], [TREE])
    found = world.nearest(prediction.plan, 600)
    passed = found.keys[ADAPTIVE.confidence(None, None, prediction.plan, found.scores) > 0.5]
    assert set(passed) == set(np.flatnonzero(world.shows(CAT) & ~world.shows(TREE)))
