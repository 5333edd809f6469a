"""Adding saved searches' tags to images, and taking them back."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress

from regionseek_core import metadata
from regionseek_core.catalog import features, images, tags
from regionseek_core.catalog.images import ImageRow
from regionseek_core.catalog.tags import Tag
from regionseek_core.catalog.writes import Edit
from regionseek_core.errors import InvalidArgument
from regionseek_core.metadata import Metadata
from regionseek_core.metadata_updates import added, discarded
from regionseek_services.matching.saved.watchers import Saved
from regionseek_services.runtime.scope import bound


def add_tags(edit: Edit, matches: Sequence[tuple[Saved, ImageRow]]) -> None:
    """A value that a person gave stays theirs. An image whose metadata has no room for a tag goes without it."""
    by_image: dict[ImageRow, list[Saved]] = defaultdict(list)
    for saved, row in matches:
        if saved.summary.tag.fields:
            by_image[row].append(saved)
    known, new = _by_picture(tags.on(edit.tx, [row.picture or "" for row in by_image])), []
    for row, searches in by_image.items():
        picture, values = row.picture or "", metadata.from_bytes(row.metadata)
        held = known[picture]
        for saved in searches:
            for field, value in metadata.from_struct(saved.summary.tag).items():
                tag = Tag.of(picture, saved.row.id, field, value)
                if any(each.is_a_persons and each[:3] == tag[:3] for each in held):
                    continue
                with suppress(InvalidArgument):
                    metadata.to_bytes(after := added(values, {field: value}))
                    if set(metadata.attributes(after)) != set(metadata.attributes(values)):
                        values = after
                    elif not any((each.field, each.value) == (tag.field, tag.value) for each in held):
                        continue
                    held.append(tag)
                    new.append(tag)
        _amend(edit, row, values)
    tags.record(edit.tx, new)


def take_back(edit: Edit, saved: Saved, pictures: Sequence[str]) -> int:
    """Remove the search's tags from these pictures, unless another search gave them too. Returns how many changed."""
    collection, known = edit.collection.key, _by_picture(tags.on(edit.tx, pictures))
    with saved.as_its_owner():
        cards = features.cards_of_pictures(edit.tx, collection, pictures, bound())
    changed = 0
    for row in images.by_ids(edit.tx, collection, [card.id for card in cards.values()]).values():
        held, values = known[picture := row.picture or ""], metadata.from_bytes(row.metadata)
        for field, value in metadata.from_struct(saved.summary.tag).items():
            tag = Tag.of(picture, saved.row.id, field, value)
            if [each for each in held if (each.field, each.value) == (tag.field, tag.value)] == [tag]:
                values = discarded(values, {field: value})
        changed += _amend(edit, row, values)
    tags.forget(edit.tx, pictures, saved.row.id)
    return changed


def _amend(edit: Edit, row: ImageRow, values: Metadata) -> bool:
    """Only the searched picture's metadata changes. A replacement is checked afresh when it is ready."""
    before = metadata.from_bytes(row.metadata)
    if values != before:
        touched = {name for name in (*before, *values) if before.get(name) != values.get(name)}
        extracted = " ".join(name for name in row.extracted.split() if name not in touched)
        edit.amend(row, metadata=metadata.to_bytes(values), extracted=extracted)
    return values != before


def _by_picture(found: Sequence[Tag]) -> dict[str, list[Tag]]:
    grouped = defaultdict(list)
    for tag in found:
        grouped[tag.picture].append(tag)
    return grouped
