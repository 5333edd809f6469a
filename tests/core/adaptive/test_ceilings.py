"""The bound by which saved searches for kinds are screened."""

import numpy as np

from regionseek_core.features import Features, FeatureTable
from regionseek_core.methods.adaptive.relevance import RelevanceModel, chance
from regionseek_core.methods.adaptive.scorer import Ceilings, Scorer, Term
from regionseek_core.vectors import unit


def test_no_image_is_likelier_than_its_plans_ceiling_and_a_single_term_reaches_it():
    random = np.random.default_rng(0)

    def vectors(count):
        return unit(random.standard_normal((count, 8), np.float32))

    def model():
        return RelevanceModel(*(0.5 * vectors(2)), offset=0.1)

    table = FeatureTable.of([Features(vectors(1)[0], vectors(3), np.ones(3, np.float32)) for _ in range(5)])
    single = [[Term(model(), guard=model() if number % 2 else None)] for number in range(20)]
    several = [[Term(model()), Term(model(), guard=model()), Term(model(), share=-1)] for _ in range(20)]
    scorers = [Scorer.of(terms) for terms in single + several]
    best = np.array([chance(scorer.score(table, np.arange(5))).max() for scorer in scorers])
    ceilings = Ceilings([scorer.plan(np.ones(1, np.float32)) for scorer in scorers]).of(table)
    np.testing.assert_allclose(ceilings[:20], best[:20], atol=1e-4)
    assert (ceilings[20:] >= best[20:] - 1e-4).all()
