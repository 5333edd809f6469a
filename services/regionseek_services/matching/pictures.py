"""The pixels of a query and of its candidates, which verification reads only where stored features cannot decide."""

from functools import cached_property
from io import BytesIO

import numpy as np
from PIL import Image

from regionseek_core import wire
from regionseek_core.catalog import features
from regionseek_core.catalog.database import Database
from regionseek_core.catalog.features import Card
from regionseek_core.errors import NotFound
from regionseek_core.features import Floats, Ints
from regionseek_core.imaging.decode import decode
from regionseek_core.keypoints.extraction import cropped
from regionseek_core.storage.blobs import PREVIEW, Blobs
from regionseek_core.verification.copies import same_content
from regionseek_core.verification.evidence import Evidence, Thing
from regionseek_core.verification.identity import Verdict
from regionseek_core.verification.marks import is_document, may_be_document
from regionseek_services.matching.embedding import EmbeddedSearch

_MOST_IN_A_ROW = 6  # once so many documents in a row have one outcome, a search assumes it of the rest


def stored_picture(blobs: Blobs, revision: str, rendition: str = PREVIEW) -> Image.Image:
    """Raises NotFound if the image has been replaced or deleted since its row was read."""
    return Image.open(BytesIO(blobs.get(revision, rendition)), formats=["JPEG"])


class Pictures:
    def __init__(self, catalog: Database, blobs: Blobs, search: EmbeddedSearch, keys: Ints) -> None:
        self._catalog, self._blobs, self._search, self._keys = catalog, blobs, search.parsed, keys
        self._upload = search.preview or search.parsed.request.image

    @cached_property
    def of_query(self) -> Image.Image | None:
        if example := self._search.example:
            return self._preview(example.revision)
        return decode(self._upload).image if self._upload else None

    def box(self, thing: Thing) -> Floats | None:
        return None if thing.box is None else wire.box_array(self._search.request.boxes)[thing.box]

    def of_candidate(self, key: int) -> Image.Image:
        """One that has just gone is blank, and so matches nothing."""
        card = self._cards.get(key)
        return (self._preview(card.shown) if card else None) or Image.new("RGB", (1, 1))

    def checked(self, thing: Thing, evidence: Evidence, verdict: Verdict, keys: Ints) -> Verdict:
        """Documents that share a layout agree in their keypoints and sketches. Only their pixels tell them apart."""
        if thing.keypoints is None or evidence.matches is None or not verdict.same_picture.any():
            return verdict
        if not may_be_document(thing.keypoints.sketch):
            return verdict
        if self.of_query is None or not is_document(query := cropped(self.of_query, self.box(thing))):
            return verdict
        order = np.argsort(-verdict.merits, kind="stable")[: verdict.same_picture.sum()]
        outcomes: list[bool] = []
        for position in order.tolist():
            settled = not self._search.request.copies and len(set(outcomes[-_MOST_IN_A_ROW:])) == 1
            if settled and len(outcomes) >= _MOST_IN_A_ROW:
                outcomes.append(outcomes[-1])
            else:
                candidate = self.of_candidate(int(keys[position]))
                outcomes.append(same_content(query, candidate, evidence.matches.at(position)))
        return verdict.refuted(order[~np.array(outcomes)])

    def _preview(self, revision: str) -> Image.Image | None:
        try:
            return stored_picture(self._blobs, revision)
        except NotFound:
            return None

    @cached_property
    def _cards(self) -> dict[int, Card]:
        with self._catalog.read() as db:
            return features.cards(db, self._keys.tolist())
