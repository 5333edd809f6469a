"""Moving a model's threshold to where the user has drawn the line."""

import numpy as np

from regionseek_core.methods.adaptive.judged import Bags
from regionseek_core.methods.adaptive.relevance import SLOPE, THRESHOLD, RelevanceModel, chance

USUAL_SHIFT = -0.02  # judged images come from the top of a ranking, and are easier than the rest
SPREAD = 0.07  # the standard deviation of the right threshold around the usual one, in units of response
SLIPS = 0.03  # the share of judgements that are wrong

_SHIFTS = np.linspace(-0.4, 0.4, 81, dtype=np.float32)


def calibrated(model: RelevanceModel, judged: Bags) -> RelevanceModel:
    """Shift the response by the posterior mean of a logistic model of the judgements."""
    shifted = model.responses(judged.table) + _SHIFTS[:, None] - THRESHOLD
    agreement = chance(SLOPE * shifted * (2 * judged.relevant - 1))
    log_posterior = np.log(SLIPS + (1 - 2 * SLIPS) * agreement) @ judged.weights
    log_posterior -= ((_SHIFTS - USUAL_SHIFT) / SPREAD) ** 2 / 2
    posterior = np.exp(log_posterior - log_posterior.max())
    return model.scaled(1, float(posterior @ _SHIFTS / posterior.sum()))
