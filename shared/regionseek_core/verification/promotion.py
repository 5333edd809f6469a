"""Which candidates go ahead of the ranking by kind, and in what order."""

from collections.abc import Sequence

import numpy as np

from regionseek_core.features import Floats, Ints
from regionseek_core.verification.everyday import by_rarity
from regionseek_core.verification.evidence import Evidence
from regionseek_core.verification.identity import Verdict

SURE = 0.5

_PLAUSIBLE = 0.1  # with keypoints, the confidence that is enough
# The nearest go ahead whatever their confidence: many for a rare subject, and few for a common one, whose kind is
# better ranked by what the collection has taught.
_NEAREST = (12, 3)


def of_all(verdicts: Sequence[Verdict]) -> Verdict:
    """A query of several boxes asks for images that hold every one."""
    merits, confidences, same_picture, located = map(np.array, zip(*verdicts, strict=True))
    return Verdict(merits.mean(axis=0), confidences.prod(axis=0), same_picture.min(axis=0), located.min(axis=0))


def promoted(evidence: Sequence[Evidence], verdict: Verdict, keys: Ints) -> tuple[Ints, Floats]:
    """The candidates that reach a confidence or are among the nearest few, in order, and their confidences."""
    least_confidence, commonness = _PLAUSIBLE if evidence[0].matches else SURE, evidence[0].likeness.commonness
    nearest = by_rarity(commonness, *_NEAREST) if len(evidence) == 1 else 0
    order = np.lexsort((keys, -verdict.merits))
    order = order[(verdict.confidences[order] >= least_confidence) | (np.arange(len(order)) < nearest)]
    if (verdict.located & (verdict.confidences >= SURE)).any():  # no doubtful candidate precedes a verified one
        order = order[np.argsort(verdict.confidences[order] < SURE, kind="stable")]
    return order, _falling(verdict.confidences[order])


def _falling(values: Floats) -> Floats:
    """The nearest sequence that never rises (pool adjacent violators). It keeps the sum, and so the calibration."""
    means: list[float] = []
    counts: list[int] = []
    for mean in values.tolist():
        count = 1
        while means and means[-1] < mean:
            earlier, earlier_count = means.pop(), counts.pop()
            mean, count = (mean * count + earlier * earlier_count) / (count + earlier_count), count + earlier_count
        means.append(mean)
        counts.append(count)
    return np.repeat(np.array(means, np.float32), counts)
