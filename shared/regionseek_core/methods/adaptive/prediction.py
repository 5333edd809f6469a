"""Suggestions from finished sessions: the few logged lessons that best explain a query and its judgements so far."""

from collections.abc import Sequence

import numpy as np

from regionseek_core.codebook.space import Space, unit
from regionseek_core.features import Arrays, FeatureTable, Floats, grouped, within
from regionseek_core.methods.adaptive.expansion import NEIGHBOURS, unexpanded
from regionseek_core.methods.adaptive.feedback import lessons, scorer_of
from regionseek_core.methods.adaptive.learning import Bags, Lesson
from regionseek_core.methods.adaptive.matching import matches
from regionseek_core.methods.method import Corpus, Inquiry, Judgement, Prediction

LEAST_RELEVANT = 2
LEAST_FIT = 0.35  # a lesson's response, which is near 1 for what it was taught and near 0 for anything else
SAME_THING = 0.5  # the cosine above which two lessons are merged
THINGS = 4
LEAST_RIVAL_FIT = 0.2  # of further things. Images that show them all are right whichever the user wants.
LEAST_AGREEMENT = 0.25  # a lesson fits random judgements less than this, and consistent ones more
LENIENT = np.float32(1)  # the strictness among things, of which only one need be wanted
# Before any feedback, the hits serve whoever wants what they show. So if the query holds a logged thing to which they
# respond less than UNSHOWN, suggestions lean towards it: NOVELTY is what a thing loses by being shown.
UNSHOWN, LEAST_UNSHOWN_FIT, NOVELTY = 0.6, 0.55, 0.9

_RECENT_JUDGEMENTS = 40
_FIRST_HITS = 20


class LessonPredictor:
    capacity = 1_000

    def trace(self, inquiry: Inquiry, corpus: Corpus) -> Arrays:
        bags = Bags.of([Judgement(inquiry.query, True), *inquiry.judgements[-_RECENT_JUDGEMENTS:]])
        trace = {"relevant": bags.relevant} | grouped(judged=_arrays(bags.table))
        if inquiry.unwanted is not None:
            trace["unwanted"] = inquiry.unwanted
        if inquiry.kind == "whole" and not inquiry.judgements:
            plain = unexpanded(inquiry.query)
            if hits := corpus.nearest(plain.target(plain.shares), NEIGHBOURS):  # as expansion has just asked
                trace |= grouped(hits=_arrays(hits.table.take(np.arange(hits.table.rows)[:_FIRST_HITS])))
        return trace

    def record(self, inquiry: Inquiry, corpus: Corpus) -> Arrays | None:
        if sum(judgement.relevant for judgement in inquiry.judgements) < LEAST_RELEVANT:
            return None
        learned, bags = lessons(inquiry, corpus)[0], Bags.of(inquiry.judgements)
        fit = _fits(np.min([lesson.responses(bags.table) for lesson in learned], axis=0), bags.relevant)
        if fit < LEAST_AGREEMENT:
            return None
        regions, scenes, offsets = map(np.stack, zip(*learned, strict=True))
        space = corpus.space
        regions, scenes = space.restore_weights(regions, "region"), space.restore_weights(scenes, "scene")
        return {"regions": regions, "scenes": scenes, "offsets": offsets - _at_centre(regions, scenes, space)}

    def prepare(self, records: Sequence[Arrays], space: Space) -> Arrays:
        regions, scenes, offsets = (
            np.concatenate([each[name] for each in records]) for name in ("regions", "scenes", "offsets")
        )
        offsets = offsets + _at_centre(regions, scenes, space)
        regions, scenes = space.project_weights(regions, "region"), space.project_weights(scenes, "scene")
        alike = (unit(regions) @ unit(regions).T > SAME_THING) | np.eye(len(regions), dtype=bool)
        blend = (alike / alike.sum(axis=1, keepdims=True)).astype(np.float32)
        owners = np.repeat(np.arange(len(records)), [len(each["offsets"]) for each in records])
        return {
            "regions": blend @ regions,
            "scenes": blend @ scenes,
            "offsets": blend @ offsets,
            "alike": alike,
            "owners": owners,
        }

    def predict(self, log: Arrays, running: Arrays) -> Prediction | None:
        table = _table(within(running, "judged"))
        responses = matches(log["regions"], table) + log["scenes"] @ table.scenes.T + log["offsets"][:, None]
        fits = _fits(responses, running["relevant"])
        chosen: list[int] = []
        left = fits.copy()
        while len(chosen) < THINGS and left.max() >= (LEAST_RIVAL_FIT if chosen else LEAST_FIT):
            chosen.append(best := int(left.argmax()))
            left[unit(log["regions"]) @ unit(log["regions"][best]) > SAME_THING] = -np.inf
        if not chosen:
            return None
        learned = [Lesson(log["regions"][each], log["scenes"][each], log["offsets"][each]) for each in chosen]
        parts = table.regions[: table.starts[1]]
        answers = [int((parts @ lesson.region).argmax()) for lesson in learned]
        shares = fits[chosen]
        if hits := within(running, "hits"):
            shown = np.array([lesson.responses(_table(hits)).mean() for lesson in learned], np.float32).clip(0, 1)
            if ((shown < UNSHOWN) & (shares >= LEAST_UNSHOWN_FIT)).any():
                shares = shares * (1 - NOVELTY * shown)
        shares = shares / shares.sum()
        scorer = scorer_of(learned, shares, answers)._replace(strictness=LENIENT, unwanted=running.get("unwanted"))
        used = np.unique(log["owners"][log["alike"][chosen].any(axis=0)])
        return Prediction(scorer.target(np.bincount(answers, shares, len(parts)).astype(np.float32)), used.tolist())


def _arrays(table: FeatureTable) -> Arrays:
    return {"scenes": table.scenes, "regions": table.regions, "areas": table.areas, "starts": table.starts}


def _table(arrays: Arrays) -> FeatureTable:
    return FeatureTable(arrays["scenes"], arrays["regions"], arrays["areas"], arrays["starts"])


def _at_centre(regions: Floats, scenes: Floats, space: Space) -> Floats:
    return space.at_centre(regions, "region") + space.at_centre(scenes, "scene")


def _fits(responses: Floats, relevant: Floats) -> Floats:
    """Each lesson's mean response to the query and the relevant images, less that to the irrelevant ones."""
    disliked = 1 - relevant
    return responses @ relevant / relevant.sum() - responses @ disliked / (disliked.sum() + 1)
