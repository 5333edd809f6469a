"""The three papers' methods and their baselines."""

from regionseek_core.methods.classic import baselines, drm, firm, integrated, irurf, trajectories
from regionseek_core.methods.method import Method, Scoring

CLASSIC_METHODS = (
    Method(name="drm", preliminaries=drm.preliminaries, plan=drm.plan, predictor=trajectories.TrajectoryPredictor()),
    Method(name="firm", plan=firm.firm_plan),
    Method(name="irurf", plan=irurf.plan),
    Method(name="irm", plan=firm.irm_plan),
    Method(name="srm", plan=baselines.srm_plan),
    Method(name="global", plan=baselines.global_plan),
)
CLASSIC_SCORINGS = (
    Scoring("drm", firm.score, integrated.explain),
    Scoring("drm-boosted", drm.boosted_score, integrated.explain),
    Scoring("drm-trajectory", trajectories.score, baselines.global_explain),
    Scoring("firm", firm.score, integrated.explain),
    Scoring("irurf", irurf.score, irurf.explain),
    Scoring("srm", baselines.srm_score, baselines.srm_explain),
    Scoring("global", baselines.global_score, baselines.global_explain),
)
