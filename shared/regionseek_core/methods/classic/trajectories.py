"""DRM's prediction from the feedback log (section 4). A session is a trajectory with one point for each round."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from regionseek_core.codebook.projection import Projection
from regionseek_core.compiled import kernel
from regionseek_core.features import Arrays, FeatureTable, Floats, Ints
from regionseek_core.methods.classic.distances import matching_metric, similarity
from regionseek_core.methods.classic.judged import nearest_in_judged, relevance_labels
from regionseek_core.methods.classic.significance import learned_significance
from regionseek_core.methods.method import Context, Prediction, QueryPlan
from regionseek_core.methods.query import Query
from regionseek_core.vectors import unit

LOG_SIZE = 300
MAX_ROUNDS = 20  # a session's later rounds are neither logged nor compared


def trajectory_of(query: Query) -> tuple[Floats, Floats]:
    """The session's points, before feedback and after each round, and the vectors whose mean is the last point.

    A point is the mean of the query and the relevant images so far. An image's vector is the mean of its regions that
    are nearest the query's, weighted by the query regions' significance in that round.
    """
    features, judgements = query.features, query.judgements
    distances, matched = nearest_in_judged(features.regions, matching_metric(features), judgements)
    relevant, points = relevance_labels(judgements), []
    for end in np.cumsum([0, *map(len, query.rounds[:MAX_ROUNDS])]):
        significance = learned_significance(features.areas, distances[:end], relevant[:end])
        members = significance @ np.concatenate([features.regions[None], matched[:end][relevant[:end]]])
        points.append(members.mean(axis=0))
    return np.stack(points), members


def deviations(logged: Floats, running: Floats) -> Floats:
    """Eq. 6 and 7: the mean squared difference between each logged trajectory's steps and the running one's.

    `logged` is (trajectories, points, features), and `running` is (points, features).
    """
    return ((np.diff(logged, axis=1) - np.diff(running, axis=0)) ** 2).sum(axis=2).mean(axis=1)


class TrajectoryPredictor:
    capacity = LOG_SIZE

    def trace(self, query: Query, context: Context) -> Arrays:
        points, members = trajectory_of(query)
        radius = np.sqrt(members.var(axis=0).sum(keepdims=True))  # root mean square distance to the last point
        if context.projection.is_learned:  # the logged points have unit length once projected
            points, radius = unit(points), radius / np.linalg.norm(points[-1])
        return {"points": points, "radius": radius, "areas": query.features.areas}

    def record(self, query: Query, context: Context) -> Arrays | None:
        points, members = trajectory_of(query)
        return {"points": context.projection.restore_regions(points)} if len(members) > 1 else None

    def prepare(self, records: Sequence[Arrays], projection: Projection) -> Arrays:
        """Project the logged trajectories, and pad them to one length by repeating their last points."""
        paths = [projection.project_regions(record["points"]) for record in records]
        padded = [path[np.minimum(np.arange(MAX_ROUNDS + 2), len(path) - 1)] for path in paths]
        return {"paths": np.stack(padded)}

    def predict(self, log: Arrays, running: Arrays) -> Prediction | None:
        """Search near the remaining points of the logged trajectory whose steps are most like the running one's.

        Only those are compared whose point in this round lies within `radius` of the running session's.
        """
        points, paths = running["points"], log["paths"]
        now = len(points) - 1
        fitting = np.flatnonzero(np.linalg.norm(paths[:, now] - points[now], axis=1) < running["radius"])
        if not len(fitting):
            return None
        best = int(fitting[deviations(paths[fitting, : now + 1], points).argmin()])
        waypoints, areas = np.unique(paths[best, now + 1 :], axis=0), running["areas"]
        return Prediction(
            QueryPlan("drm-trajectory", {"waypoints": waypoints}, areas / areas.sum(), probes=waypoints), [best]
        )


@kernel
def waypoint_distances(
    waypoints: Floats, stored: NDArray[Any], scale: np.float32, areas: Floats, starts: Ints, ends: Ints
) -> Floats:
    """The distance from each image to the nearest waypoint. An image is the area-weighted mean of its regions."""
    least = np.full(len(starts), np.inf, np.float32)
    centre = np.empty(waypoints.shape[1], np.float32)
    for span in range(len(starts)):
        centre[:] = 0
        covered = areas[starts[span] : ends[span]].sum()
        for row in range(starts[span], ends[span]):
            share = scale * areas[row] / covered
            for column in range(len(centre)):
                centre[column] += share * np.float32(stored[row, column])
        for waypoint in range(len(waypoints)):
            total = np.float32(0)
            for column in range(len(centre)):
                total += (centre[column] - waypoints[waypoint, column]) ** 2
            least[span] = min(least[span], np.sqrt(total))
    return least


def score(arrays: Arrays, table: FeatureTable, rows: Ints) -> Floats:
    stored = table.regions, np.float32(table.scale), table.areas
    return similarity(waypoint_distances(arrays["waypoints"], *stored, table.starts[rows], table.starts[rows + 1]))
