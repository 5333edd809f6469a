"""Metadata in columns, and filters as masks over them."""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from regionseek_core import filters
from regionseek_core.compiled import kernel
from regionseek_core.features import Arrays
from regionseek_core.index.bitmaps import Mask
from regionseek_core.index.column import Column, Columns
from regionseek_core.index.text_ranks import TextRanks
from regionseek_core.metadata import Kind, Metadata, attributes
from regionseek_core.text import caseless_pattern


def _contain_in_any_case(texts: NDArray[Any], part: str) -> Mask:
    return np.fromiter(map(bool, map(re.compile(caseless_pattern(part)).search, texts)), bool, len(texts))


_TESTS: dict[str, Callable[[Any, Any], Any]] = filters.ORDERINGS | {
    "$prefix": np.strings.startswith,
    "$contains": lambda texts, part: np.strings.find(texts, part) >= 0,
    "$icontains": _contain_in_any_case,
}


class Values:
    """One field's values of one kind, each with its row number, in row order. Text is dictionary-encoded."""

    def __init__(self, rows: Column, numbers: Column, texts: Sequence[str] = ()) -> None:
        self.rows, self.numbers = rows, numbers
        self.codes = {text: code for code, text in enumerate(texts)}
        self.texts = Column(np.array(texts, np.dtypes.StringDType()))
        self.ranks = TextRanks(self.texts)

    def extend(self, rows: Sequence[int], values: Sequence[Any], kind: Kind) -> None:
        if kind.is_text:
            fresh = [text for text in dict.fromkeys(values) if text not in self.codes]
            self.codes.update(zip(fresh, range(len(self.codes), len(self.codes) + len(fresh)), strict=True))
            self.texts.extend(np.array(fresh, np.dtypes.StringDType()))
            values = [self.codes[text] for text in values]
        self.rows.extend(rows)
        self.numbers.extend(values)

    def mark(self, comparison: filters.Comparison | None, mask: Mask, first_row: int) -> None:
        """In a mask that starts at `first_row`, set the rows whose value passes. Without a comparison, any does."""
        start = np.searchsorted(self.rows.values, np.int32(first_row))
        rows, numbers = self.rows.values[start:], self.numbers.values[start:]
        _mark(rows, self._passing(comparison, numbers) if comparison else np.ones(len(rows), bool), mask, first_row)

    def _passing(self, comparison: filters.Comparison, numbers: NDArray[Any]) -> Mask:
        kind, operator, wanted = comparison
        if operator == "$in":
            if kind.is_text:
                wanted = tuple(self.codes[text] for text in wanted if text in self.codes)
            return numbers == wanted[0] if len(wanted) == 1 else np.isin(numbers, wanted)
        if operator == "$within":
            firsts, lasts = np.array(wanted).T
            near = (numbers >= firsts[0]) & (numbers <= lasts[-1])
            near[near] = numbers[near] >= firsts[np.searchsorted(lasts, numbers[near])]
            return near
        compare = _TESTS[operator]
        if not kind.is_text:
            return compare(numbers, wanted[0])
        if len(numbers) < len(self.texts):
            return compare(self.texts.values[numbers], wanted[0])
        return compare(self.texts.values, wanted[0]).take(numbers)


@kernel
def _mark(rows: NDArray[np.int32], passed: Mask, mask: Mask, first_row: int) -> None:
    for place, row in enumerate(rows):
        mask[np.uint32(row - first_row)] |= passed[place]


class Attributes:
    """The metadata of rows, which are only ever appended."""

    def __init__(self) -> None:
        self.rows = 0
        self.fields: dict[str, dict[Kind, Values]] = {}

    def extend(self, images: Sequence[Metadata]) -> None:
        found: dict[tuple[str, Kind], tuple[list[int], list[Any]]] = defaultdict(lambda: ([], []))
        for row, metadata in enumerate(images, self.rows):
            for field, kind, value in dict.fromkeys(attributes(metadata)):  # a facet counts an image once
                rows, values = found[field, kind]
                rows.append(row)
                values.append(value)
        for (field, kind), (rows, values) in found.items():
            kinds = self.fields.setdefault(field, {})
            if kind not in kinds:
                numbers = np.empty(0, np.int32 if kind.is_text else np.float64)
                kinds[kind] = Values(Column(np.empty(0, np.int32)), Column(numbers))
            kinds[kind].extend(rows, values, kind)
        self.rows += len(images)

    def mask(self, where: filters.Filter, first_row: int = 0) -> Mask:
        """Which rows pass, from `first_row` on."""

        def holds(condition: filters.Condition) -> Mask:
            mask = np.zeros(self.rows - first_row, bool)
            kinds = self.fields.get(condition.field, {})
            for comparison in condition.comparisons or [None]:
                for kind, values in kinds.items():
                    if comparison is None or comparison.kind is kind:
                        values.mark(comparison, mask, first_row)
            return mask

        return filters.evaluate(where, holds, np.ones(self.rows - first_row, bool))

    def arrays(self) -> Arrays:
        listed = [(field, kind, values) for field, kinds in self.fields.items() for kind, values in kinds.items()]
        outline = [self.rows, [(field, kind, list(values.codes)) for field, kind, values in listed]]
        arrays = {"outline": np.frombuffer(json.dumps(outline).encode(), np.uint8)}
        for place, (_, _, values) in enumerate(listed):
            arrays |= {f"{place}.rows": values.rows.values, f"{place}.numbers": values.numbers.values}
        return arrays

    @classmethod
    def restored(cls, saved: Columns) -> Attributes:
        restored = cls()
        restored.rows, listed = json.loads(saved["outline"].values.tobytes())
        for place, (field, kind, texts) in enumerate(listed):
            values = Values(saved[f"{place}.rows"], saved[f"{place}.numbers"], texts)
            restored.fields.setdefault(field, {})[Kind(kind)] = values
        return restored


def passes(where: filters.Filter, images: Sequence[Metadata]) -> list[bool]:
    table = Attributes()
    table.extend(images)
    return table.mask(where).tolist()
