"""DRM's prediction from the log (section 4). A session is a path through feature space, one point a round."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from regionseek_core.codebook.projection import Projection
from regionseek_core.compiled import kernel
from regionseek_core.features import Arrays, FeatureTable, Floats, Ints
from regionseek_core.methods.classic.distances import matching_metric, similarity
from regionseek_core.methods.classic.judged import counterparts, verdicts
from regionseek_core.methods.classic.significance import learned_significance
from regionseek_core.methods.method import Context, Prediction, QueryPlan
from regionseek_core.methods.query import Query
from regionseek_core.vectors import unit

LOG_SIZE = 300
MAX_ROUNDS = 20  # of one session that the log keeps and compares


def path_of(query: Query) -> tuple[Floats, Floats]:
    """The centre of the query and its relevant images before feedback and after each round, and the last one's members.

    An image stands for its regions that match the query's, weighted by the significance of the time.
    """
    features, judgements = query.features, query.judgements
    distances, matched = counterparts(features.regions, matching_metric(features), judgements)
    relevant, points = verdicts(judgements), []
    for end in np.cumsum([0, *map(len, query.rounds[:MAX_ROUNDS])]):
        significance = learned_significance(features.areas, distances[:end], relevant[:end])
        members = significance @ np.concatenate([features.regions[None], matched[:end][relevant[:end]]])
        points.append(members.mean(axis=0))
    return np.stack(points), members


def deviations(logged: Floats, running: Floats) -> Floats:
    """Eq. 6 and 7 for (paths, points, features) against (points, features): the mean squared gap between steps."""
    return ((np.diff(logged, axis=1) - np.diff(running, axis=0)) ** 2).sum(axis=2).mean(axis=1)


class TrajectoryPredictor:
    capacity = LOG_SIZE

    def trace(self, query: Query, context: Context) -> Arrays:
        points, members = path_of(query)
        reach = np.sqrt(members.var(axis=0).sum(keepdims=True))
        if context.projection.is_learned:  # projection brings the logged points to unit length
            points, reach = unit(points), reach / np.linalg.norm(points[-1])
        return {"points": points, "reach": reach, "areas": query.features.areas}

    def record(self, query: Query, context: Context) -> Arrays | None:
        points, members = path_of(query)
        return {"points": context.projection.restore_regions(points)} if len(members) > 1 else None

    def prepare(self, records: Sequence[Arrays], projection: Projection) -> Arrays:
        """Paths of one length: a finished session stays where it ended."""
        paths = [projection.project_regions(record["points"]) for record in records]
        padded = [path[np.minimum(np.arange(MAX_ROUNDS + 2), len(path) - 1)] for path in paths]
        return {"paths": np.stack(padded)}

    def predict(self, log: Arrays, running: Arrays) -> Prediction | None:
        """Follow the path with the most similar steps, among those that stand within reach of the running one."""
        points, paths = running["points"], log["paths"]
        now = len(points) - 1
        fitting = np.flatnonzero(np.linalg.norm(paths[:, now] - points[now], axis=1) < running["reach"])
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
    """From each image's centre, the mean of its regions by area, to the nearest waypoint."""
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
