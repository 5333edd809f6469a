"""What each method learns from feedback, against worked examples."""

import numpy as np
import pytest

from regionseek_core.features import Features, FeatureTable
from regionseek_core.fields.classic import dictionary
from regionseek_core.methods.classic import baselines, featureboost, irurf
from regionseek_core.methods.classic.integrated import Matcher
from regionseek_core.methods.query import Judgement
from regionseek_core.methods.registry import SCORINGS
from tests.core.classic.corpus import MemoryCorpus, image, scores
from tests.core.planning import plan_for, query_of

QUERY = image([0, 10], [0.6, 0.4])


def plan_of(method, query, relevant=(), irrelevant=(), corpus=None):
    judged = [Judgement(each, True) for each in relevant] + [Judgement(each, False) for each in irrelevant]
    return plan_for(method, query_of(query, "whole", rounds=[judged]), corpus or MemoryCorpus([query]))


def test_firm_weighs_regions_by_the_inverse_of_their_distance_in_relevant_images():
    # The first region lies 1 and 3 from its matches, the second 0.5 both times: 1/2 against 2.
    plan = plan_of("firm", QUERY, [image([1, 10.5]), image([-3, 9.5])], [image([0, 50])])
    assert plan.arrays["weights"] == pytest.approx([0.4, 1.6])
    assert plan.weights == pytest.approx([0.24 / 0.88, 0.64 / 0.88])


def test_a_boxed_region_of_a_relevant_image_is_the_only_one_that_counts():
    judged = Judgement(image([1, 8]), True, region=1)
    plan = plan_for("firm", query_of(QUERY, "whole", rounds=[[judged]]), MemoryCorpus([QUERY]))
    assert plan.arrays["weights"] == pytest.approx([0.4, 1.6])  # 1/8 against 1/2


def test_firm_uses_the_six_largest_regions_but_every_box():
    query = image(range(8), np.arange(1, 9) / 36)
    whole = plan_of("firm", query)
    assert sorted(whole.peers.ravel()) == [2, 3, 4, 5, 6, 7]
    assert whole.weights == pytest.approx(np.array([0, 0, 3, 4, 5, 6, 7, 8]) / 33)
    assert (plan_for("firm", query_of(query, "boxes"), MemoryCorpus([query])).weights > 0).all()


def test_a_small_box_is_matched_with_only_as_much_of_a_hit():
    box, hit = image([0], [0.2]), FeatureTable.of([image([1, 9], [0.25, 0.75])])
    assert scores(plan_for("irm", query_of(box, "boxes"), None), hit) == pytest.approx([1 / (1 + 1)])


def test_drm_matches_every_box_however_many_pairs_one_takes():
    corpus = MemoryCorpus([image([0] * 9 + [50])])
    plan = plan_for("drm", query_of(image([0, 10], [0.6, 0.4]), "boxes"), corpus)
    assert SCORINGS[plan.scoring].explain(plan.arrays, corpus.table, np.array([0])).part.tolist() == [0, 1]


def test_irm_learns_nothing():
    assert plan_of("irm", QUERY, [image([1, 10.1])]).weights == pytest.approx(QUERY.areas)


def test_drm_rewards_and_penalises_the_region_that_matched_best():
    plan = plan_of("drm", QUERY, [image([3, 10]), image([9, 20])], [image([0.5, 12])])
    assert plan.weights == pytest.approx([0.6 * 0.5 / 1.2, 0.4 * 1.5**2 / 1.2])


def test_drm_survives_thousands_of_like_judgements():
    assert plan_of("drm", QUERY, [image([10])] * 3000).weights == pytest.approx([0, 1])


def test_drm_shortlists_the_200_nearest_global_embeddings():
    corpus = MemoryCorpus([image([0], global_embedding=[300 - row]) for row in range(300)])
    assert sorted(plan_of("drm", image([0]), corpus=corpus).shortlist) == list(range(100, 300))


def test_regions_are_matched_by_what_precedes_the_basis():
    query, other = image([[0, 0, 0]], global_embedding=[0]), image([[3, 4, 99]], global_embedding=[99])
    assert scores(plan_of("drm", query), FeatureTable.of([other])) == pytest.approx([1 / (1 + 5)])


def test_decision_stumps_agree_with_trying_every_threshold():
    random = np.random.default_rng(0)
    distances = random.integers(0, 8, (50, 20)).astype(np.float32)
    relevant, weights = random.random(20) < 0.4, random.random(20)
    right, thresholds = featureboost.fit_stumps(distances, distances.argsort(axis=1), relevant, weights)
    assert right == pytest.approx([max(weights[(row <= cut) == relevant].sum() for cut in row) for row in distances])
    assert ((distances <= thresholds[:, None]) == relevant) @ weights == pytest.approx(right)


def test_featureboost_adds_the_feature_that_mends_the_errors_rather_than_the_next_best():
    # Features 0 and 1 both let only the last sample through. Feature 2 errs twice, but stops that one.
    samples = FeatureTable.of([image([x]) for x in [[0, 0, 0]] * 2 + [[1, 1, 0]] * 2 + [[1, 1, 1], [0, 0, 1]]])
    one = np.ones(1, np.float32)
    matcher = Matcher(np.zeros((1, 3), np.float32), one, one, np.ones(3, np.float32))
    committee = featureboost.boost(matcher, np.arange(3), samples, np.arange(6) < 2)
    assert (committee.metrics > 0).tolist() == [[True, False, True], [False, True, True], [True, False, True]]
    assert committee.accuracies.tolist() == [1, 1, 1]


def test_a_set_s_accuracy_counts_every_judged_image_alike():
    # The one relevant image is told apart from seven of the nine irrelevant ones. Balanced accuracy would be 8/9.
    samples = FeatureTable.of([image([x]) for x in [1, 0, 0, *[5] * 7]])
    one = np.ones(1, np.float32)
    matcher = Matcher(np.zeros((1, 1), np.float32), one, one, one)
    assert featureboost.boost(matcher, np.arange(1), samples, np.arange(10) == 0).accuracies == pytest.approx([0.8])


def test_feature_sets_vote_by_their_accuracy():
    committee = featureboost.Committee(np.eye(3, dtype=np.float32), np.float32([1, 1, 1]), np.float32([0.9, 0.6, 0.5]))
    votes = committee.vote(np.float32([[0.5, 2, 2, 3], [2, 0.5, 2, 3], [2, 0.5, 2, 3]]))
    assert votes == pytest.approx([0.45, 0.55, 0, 0], abs=featureboost.TIE_BREAK)
    assert votes[2] > votes[3]


def test_drm_finds_the_few_features_that_the_user_cares_about():
    random = np.random.default_rng(0)
    wanted = np.arange(120) % 3 == 0
    vectors = random.normal(size=(120, 3, 40))
    vectors[..., :10] = 0.05 * vectors[..., :10] + np.where(wanted, 0, 0.3)[:, None, None]
    pictures = [image(regions) for regions in vectors]
    unseen = MemoryCorpus(pictures[30:])
    before = plan_of("drm", pictures[0], corpus=unseen)
    after = plan_of("drm", pictures[0], pictures[3:30:3], pictures[1:30:3], unseen)
    assert wanted[30:][unseen.ranking(before)[:30]].mean() < 0.7
    assert wanted[30:][unseen.ranking(after)[:30]].all()


def test_srm_lets_every_query_region_take_its_nearest_region_whatever_the_areas():
    table = FeatureTable.of([image([4, 30], [0.01, 0.99])])
    assert scores(plan_of("srm", QUERY), table) == pytest.approx([1 / (1 + (4 + 6) / 2)])


def test_features_are_reweighted_by_the_inverse_of_their_deviation():
    # Deviations of 1 and 3, each raised by a tenth of their mean: 1/1.2 against 1/3.2.
    examples = np.float32([[[0, 0, 0]], [[2, 6, 9]]])
    assert baselines.reweighted(np.float32([1, 1, 0]), examples) == pytest.approx([16 / 11, 6 / 11, 0])


@pytest.mark.parametrize("method", ["global", "srm"])
def test_the_baselines_come_to_prefer_the_feature_on_which_relevant_images_agree(method):
    query, corpus = image([[0, 0]]), MemoryCorpus([image([[2, 0]]), image([[0, 3]])])
    assert corpus.ranking(plan_of(method, query)).tolist() == [0, 1]
    assert corpus.ranking(plan_of(method, query, [image([[0.1, 5]])])).tolist() == [1, 0]


def document(*terms):
    regions = dictionary.regions_of(np.array(terms))
    return Features(dictionary.term_counts(regions), regions, np.full(len(terms), 0.1, np.float32))


# Terms 0, 1 and 7 are in four, two and one of the four images: their idf is 1, 2 and 3.
DOCUMENTS = [document(0, 0, 1), document(0, 1, 7), document(0), document(0)]


def test_irurf_ranks_by_the_cosine_of_tf_idf():
    corpus = MemoryCorpus(DOCUMENTS)
    plan = plan_of("irurf", document(1, 7, 7), corpus=corpus)  # (0, 2, 6) against (2, 2, 0) and (1, 2, 3)
    assert scores(plan, corpus.table) == pytest.approx([4 / (40 * 8) ** 0.5, 22 / (40 * 14) ** 0.5, 0, 0])
    matches = irurf.explain(plan.arrays, corpus.table, np.array([2, 1]))
    assert (matches.position.tolist(), matches.part.tolist(), matches.region.tolist()) == ([1, 1], [0, 1], [1, 2])
    assert matches.score.sum() == pytest.approx(22 / (40 * 14) ** 0.5)


def test_idf_follows_the_collection_and_treats_an_unseen_term_as_the_rarest():
    assert irurf.inverse_frequencies(8, np.array([8, 2, 0]))[:4].tolist() == [1, 3, 4, 4]
    assert irurf.inverse_frequencies(0, np.array([], int))[0] == 1


def test_rocchio_moves_the_query_and_the_terms_that_are_looked_up():
    plan = plan_of("irurf", document(1), DOCUMENTS[1:3], [document(0, 0, 0)], MemoryCorpus(DOCUMENTS))
    # (0, 2, 0) + 4 · (1, 1, 1.5) − 2 · (3, 0, 0)
    assert plan.arrays["vector"][[0, 1, 7]].tolist() == [-2, 6, 6]
    assert dictionary.terms_of(plan.peers).tolist() == [1, 7]


def test_a_query_that_feedback_cancels_scores_zero():
    corpus = MemoryCorpus(DOCUMENTS)
    plan = plan_of("irurf", document(0, 0), irrelevant=[document(0)], corpus=corpus)
    assert scores(plan, corpus.table).tolist() == [0, 0, 0, 0]
    assert plan.weights.sum() == pytest.approx(1)
