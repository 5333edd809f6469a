import numpy as np
import pytest

from regionseek_core.codebook.projection import Projection
from regionseek_core.features import FeatureTable
from regionseek_core.methods.classic import trajectories
from regionseek_core.methods.method import Context
from regionseek_core.methods.query import Judgement
from tests.core.classic.corpus import METHODS, MemoryCorpus, deep_image, image, scores
from tests.core.planning import fitted, query_of

PREDICTOR = METHODS["drm"].predictor
CONTEXT = Context()


def session(start, *rounds):
    """Images of one region and one feature; every judged one is relevant."""
    return query_of(
        image([start]), "whole", rounds=[[Judgement(image([x]), True) for x in judged] for judged in rounds]
    )


def predict(finished, running):
    log = PREDICTOR.prepare([PREDICTOR.record(each, CONTEXT) for each in finished], Projection())
    return PREDICTOR.predict(log, PREDICTOR.trace(running, CONTEXT))


def test_a_path_is_the_centre_of_the_query_and_its_relevant_images_weighted_by_significance():
    query = query_of(image([0, 10], [0.6, 0.4]), "whole", rounds=[[Judgement(image([4, 12]), True)]])
    # The second region is rewarded, which makes both weigh 0.5; their centres are 2 and 11.
    assert trajectories.trajectory_of(query)[0].ravel() == pytest.approx([0.4 * 10, 6.5])


def test_paths_are_compared_by_their_steps_and_not_their_place():
    logged = np.float32([[[5], [6], [8]], [[0], [3], [3]]])
    assert trajectories.deviations(logged, np.float32([[0], [1], [3]])) == pytest.approx([0, (2**2 + 2**2) / 2])


def test_the_rest_of_the_path_with_the_most_similar_steps_is_predicted():
    prediction = predict([session(2, [2], [-10]), session(0.5, [4], [13.5], [22])], session(0, [4]))
    assert prediction.used == [1]
    assert prediction.plan.arrays["waypoints"].ravel() == pytest.approx([6, 10])


def test_suggestions_are_the_images_whose_centres_lie_nearest_a_waypoint():
    prediction = predict([session(0, [4], [14], [22])], session(0, [4]))  # waypoints 6 and 10
    table = FeatureTable.of([image([0, 8], [0.1, 0.3]), image([11]), image([2])])
    assert scores(prediction.plan, table) == pytest.approx([1, 1 / 2, 1 / 5])


def test_a_logged_session_that_has_no_more_rounds_points_to_where_it_ended():
    assert predict([session(0, [5])], session(0, [4], [2])).plan.arrays["waypoints"].tolist() == [[2.5]]


def test_nothing_is_predicted_before_feedback_or_from_sessions_far_away():
    assert predict([session(0, [4], [8])], session(0)) is None
    assert predict([session(100, [104], [108])], session(0, [4])) is None


def test_a_session_without_a_relevant_image_is_not_logged():
    assert PREDICTOR.record(query_of(image([0]), "whole", rounds=[[Judgement(image([1]), False)]]), CONTEXT) is None


def test_a_very_long_session_can_still_be_compared():
    long = session(0, *[[step] for step in range(1, 40)])
    assert predict([long], long).used == [0]


@pytest.mark.parametrize("logged_dimensions", [None, 24])
def test_the_log_serves_under_a_later_codebook(logged_dimensions):
    random = np.random.default_rng(0)
    themes = random.normal(size=(4, 64))
    pictures = [deep_image(random, 64, themes[row % 4]) for row in range(120)]

    def corpus_under(dimensions):
        projection = fitted(FeatureTable.of(pictures), dimensions) if dimensions else Projection()
        corpus = MemoryCorpus([projection.project(picture) for picture in pictures])
        corpus.projection = projection
        return corpus

    def of_theme(corpus, theme):
        query, *relevant = [corpus.table.row(row) for row in range(theme, 24, 4)]
        return query_of(query, "whole", rounds=[[Judgement(each, True) for each in relevant]])

    earlier, later = corpus_under(logged_dimensions), corpus_under(16)
    log = PREDICTOR.prepare(
        [PREDICTOR.record(of_theme(earlier, theme), earlier) for theme in range(4)], later.projection
    )
    prediction = PREDICTOR.predict(log, PREDICTOR.trace(of_theme(later, 2), later))
    assert prediction.used == [2]
    assert (later.ranking(prediction.plan)[:20] % 4 == 2).all()
