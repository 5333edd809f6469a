"""A search that learns from feedback."""

import secrets
from collections.abc import Iterable, Mapping, Sequence
from numbers import Integral
from typing import Any, cast

from regionseek import arguments
from regionseek.results import Hit, Hits, Match, Region
from regionseek.saved_searches import SavedSearch, save
from regionseek_core import v1
from regionseek_core.errors import InvalidArgument
from regionseek_core.judgements import in_force

Judged = str | Hit | tuple[str | Hit, Sequence[float] | int | Match]
"""An image, or an image and the one thing in it that is meant: a box, a region's index, or a match."""


class Session:
    def __init__(self, stub: v1.GatewayService, collection: str, state: v1.Session) -> None:
        self._stub, self._names = stub, {"collection": collection, "session_id": state.id}
        self.id = state.id
        self._unanswered: tuple[object, str] | None = None  # the last edit and its request id, until its reply arrives
        self._adopt(state)

    @property
    def hits(self) -> Hits:
        """They stay the same until the next round, unless an image is deleted or has its metadata changed."""
        self._refresh()
        return self._hits

    @property
    def suggestions(self) -> Hits:
        """What earlier sessions like this one ended up wanting. Empty when none fits."""
        self._refresh()
        return self._suggestions

    @property
    def regions(self) -> list[Region]:
        """The parts of the query, each with its learned weight."""
        return self._hits.regions

    @property
    def judgements(self) -> dict[str, bool]:
        """Whether each judged image is relevant, as a whole or in any region."""
        self._refresh()
        held = [each for _, each in in_force(self._state.rounds)]
        return {each.id: False for each in held} | {each.id: True for each in held if each.relevant}

    def feedback(self, relevant: Iterable[Judged] = (), irrelevant: Iterable[Judged] = ()) -> Hits:
        """Add one round. A later judgement of an image, or of one region, overrides an earlier one."""
        judgements = [
            _judgement(judged, verdict)
            for verdict, group in ((True, relevant), (False, irrelevant))
            for judged in arguments.several(group)
        ]
        names = self._names | {"request_id": self._request_id(judgements)}
        return self._edited(
            self._stub.GiveFeedback(arguments.message(v1.GiveFeedbackRequest, judgements=judgements, **names))
        )

    def undo(self) -> Hits:
        """Take back the last round."""
        return self._edited(
            self._stub.UndoFeedback(v1.SessionRequest(request_id=self._request_id("undo"), **self._names))
        )

    def page(self, offset: int, limit: int | None = None) -> Hits:
        """Further hits of the present round. Pages neither repeat nor skip a hit, even while images arrive."""
        state = self._stub.GetSession(
            arguments.message(v1.GetSessionRequest, offset=offset, limit=limit, **self._names)
        )
        return Hits(state.hits, state.regions)

    def save(self, name: str, min_confidence: float | None = None, tag: Mapping[str, Any] | None = None) -> SavedSearch:
        """Keep the query and what it has learned so far as a saved search; see `Collection.save_search`."""
        return save(self._stub, self._names["collection"], name, tag, session_id=self.id, min_confidence=min_confidence)

    def finish(self, learn: bool = True) -> None:
        """End the feedback, and unless `learn` is false, let later sessions learn from it."""
        self._stub.FinishSession(arguments.message(v1.FinishSessionRequest, forget=not learn, **self._names))

    def _request_id(self, edit: object) -> str:
        """A new id, unless this repeats an edit whose reply was lost. The server applies each id once."""
        if self._unanswered is None or self._unanswered[0] != edit:
            self._unanswered = (edit, secrets.token_hex(8))
        return self._unanswered[1]

    def _edited(self, state: v1.Session) -> Hits:
        self._unanswered = None
        return self._adopt(state)

    def _refresh(self) -> None:
        state = self._stub.GetSession(
            arguments.message(v1.GetSessionRequest, unless_tag=self._state.tag, **self._names)
        )
        if state.tag != self._state.tag:
            self._adopt(state)

    def _adopt(self, state: v1.Session) -> Hits:
        self._state = state
        self._hits, self._suggestions = Hits(state.hits, state.regions), Hits(state.suggestions, state.regions)
        return self._hits

    def __repr__(self) -> str:
        return f"Session(id={self.id!r})"


def _judgement(judged: Judged, relevant: bool) -> v1.Judgement:
    box, region = None, None
    if isinstance(judged, tuple | list):
        try:
            judged, meant = judged
        except ValueError:
            raise InvalidArgument(
                f"Judge an id, a hit, or a pair of one and a box or region, not {judged!r:.80}."
            ) from None
        if isinstance(meant, Match | Integral):
            region = meant.region if isinstance(meant, Match) else int(meant)
        else:
            box = arguments.box(cast(Sequence[float], meant))
    return arguments.message(
        v1.Judgement, id=judged.id if isinstance(judged, Hit) else judged, relevant=relevant, box=box, region=region
    )
