"""From a query's parts to the terms that score images: find each part's neighbours, and learn its model."""

from collections.abc import Sequence

import numpy as np

from regionseek_core.features import FeatureTable, Floats
from regionseek_core.methods.adaptive.calibration import calibrated
from regionseek_core.methods.adaptive.judged import Bags
from regionseek_core.methods.adaptive.learning import Examples, learn
from regionseek_core.methods.adaptive.relevance import THRESHOLD, Prior, RelevanceModel, RelevanceModels, prior_of
from regionseek_core.methods.adaptive.scorer import Scorer, Term
from regionseek_core.methods.method import Context, Retrieval
from regionseek_core.methods.query import Query, Source

NEIGHBOURS = 96
CONTRAST = 0.75  # how much the other parts count against a part's neighbours, so that "person" does not learn "rider"
PROTECTED = 6  # the best hits of the query as given, which keep their lead
LIFT = 20.0  # how steeply those rise above the learned model's best, so that their order is the query's own
HANDICAP = 1.5  # of response. Among several parts, the query as given guards only what is nearly the very same thing.
# Where this share of the judged images is relevant, little says which thing in a picture is meant. So after the images
# of the likeliest thing come those most like the whole picture, at a response that stays under the threshold.
UNDECIDED, FALLBACK_GAIN, FALLBACK_SHIFT = 0.95, 0.2, 0.12

_SAMPLE, _SAMPLE_IMAGES = "sample", 100
_ONE = np.ones(1, np.float32)


def preliminaries(query: Query, context: Context) -> dict[str, Retrieval]:
    """Each part's nearest images. Without a codebook, a few images serve both as neighbours and as random sample."""
    if not context.negatives:
        nothing = RelevanceModel(0 * query.features.regions[0], 0 * query.features.global_embedding)
        return {_SAMPLE: Retrieval(Scorer.of([Term(nothing)]).plan(_ONE), _SAMPLE_IMAGES)}
    priors = priors_of(query, context)
    return {
        str(place): Retrieval(_contrasted(priors, place).plan(_ONE), NEIGHBOURS)
        for place, prior in enumerate(priors)
        if not (query.judgements and prior.is_ambiguous)
    }


def priors_of(query: Query, context: Context) -> list[Prior]:
    """The wanted parts' priors, and then the unwanted ones'."""
    parts = sorted(query.parts, key=lambda part: not part.wanted)
    return [prior_of(part, context.projection, _sample(context)) for part in parts]


def neighbours_of(priors: Sequence[Prior], place: int, context: Context) -> FeatureTable | None:
    """The nearest first."""
    if own := context.neighbours.get(str(place)):
        return own.table
    if not (few := context.neighbours.get(_SAMPLE)):
        return None
    scores = _contrasted(priors, place).score(few.table, np.arange(few.table.rows))
    return few.table.take(np.argsort(-scores, kind="stable")[: -(-len(scores) // 4)])


def terms_of(query: Query, context: Context) -> tuple[list[Term], Floats]:
    """A term for each part, the wanted ones first, and how much each of the query's regions has come to matter."""
    priors, wanted = priors_of(query, context), len(query.wanted)
    bags = Bags.of(query.judgements) if query.judgements else None
    sample = _sample(context) or (FeatureTable.of([each.features for each in query.judgements]) if bags else None)
    judged = [*(_by_part(bags, priors, wanted) if bags else [None] * wanted), *[None] * (len(priors) - wanted)]
    terms = []
    for place, (prior, own) in enumerate(zip(priors, judged, strict=True)):
        neighbours, exact = neighbours_of(priors, place, context), gives_confidences(query) or place >= wanted
        terms.append(
            _learned(prior, Examples(sample, neighbours, own, len(priors) == 1, exact)) if sample else Term(prior.model)
        )
    asked, first = query.features.regions, 0
    for place, part in enumerate(query.wanted):
        meant = int((part.features.regions @ terms[place].model.region).argmax()) if bags else 0
        terms[place], first = terms[place]._replace(answers=first + meant), first + len(part.features.regions)
    terms[wanted:] = [term._replace(share=-1) for term in terms[wanted:]]
    return terms, bags.importances(asked, asked, sample) if bags and sample else _even_weights(query)


def gives_confidences(query: Query) -> bool:
    """A picture or a box alone asks first for the very same thing, which only verification can tell."""
    return bool(query.judgements) or query.has(Source.WORDS)


def _sample(context: Context) -> FeatureTable | None:
    few = context.neighbours.get(_SAMPLE)
    return few.table if few else context.negatives


def _contrasted(priors: Sequence[Prior], place: int) -> Scorer:
    against = -CONTRAST / max(len(priors) - 1, 1)
    return Scorer.of([Term(prior.model, 1 if at == place else against) for at, prior in enumerate(priors)], linear=True)


def _by_part(bags: Bags, priors: Sequence[Prior], wanted: int) -> list[Bags]:
    margins = RelevanceModels.of([prior.model for prior in priors]).responses(bags.table) - np.float32(THRESHOLD)
    margins[wanted:] *= -1
    return bags.shared_out(margins, wanted)


def _learned(prior: Prior, examples: Examples) -> Term:
    """Expansion drifts from a rare thing to a common one like it, so the query as given guards its own best hits."""
    if judged := examples.judged:
        if prior.example and prior.is_ambiguous:
            judged = judged.doubted(prior.example.regions, examples.sample)
        undecided = prior.is_ambiguous and judged.relevant.mean() >= UNDECIDED
        guard = prior.model.scaled(FALLBACK_GAIN, FALLBACK_SHIFT) if undecided else None
        return Term(calibrated(learn(prior, examples._replace(judged=judged)), judged), guard=guard)
    if not examples.neighbours:
        return Term(prior.model)
    model = learn(prior, examples)
    if prior.is_absolute:
        return Term(model, guard=prior.model)
    if not examples.alone:
        return Term(model, guard=prior.model.scaled(1, -HANDICAP))
    floor = float(np.sort(prior.model.responses(examples.neighbours))[-PROTECTED:][0])
    return Term(model, guard=prior.model.scaled(LIFT, float(model.responses(examples.neighbours).max()) - LIFT * floor))


def _even_weights(query: Query) -> Floats:
    """The parts count alike, and a picture's regions by their areas."""
    areas = [np.maximum(part.features.areas, np.float32(1e-9)) for part in query.wanted]
    return np.concatenate([each / each.sum() for each in areas]) / len(areas)
