"""One picture of a search: the query, and each hit with its matched regions in the colours of the query's parts."""

import argparse
import math
from collections.abc import Sequence
from io import BytesIO

from regionseek import Box, Collection, FailedPrecondition, Hits, InvalidArgument, arguments
from regionseek_core import v1

try:
    from PIL import Image, ImageDraw, ImageFont, ImageOps
except ModuleNotFoundError:  # regionseek-client has it as an extra
    raise FailedPrecondition("--sheet draws with Pillow. Install it: pip install pillow") from None

_CELL, _CAPTION, _GAP, _COLUMNS = 256, 22, 8, 5
_MOST_HITS = 99
_PARTS_OF_WHOLE = 2  # a whole image has too many parts to draw them all
_COLOURS = ("#ffd400", "#00e0ff", "#ff4fd8", "#66ff66", "#ff8a33", "#b18cff")
_TINT = 70  # of 255
_BACKGROUND = "#1b1d21"

Mark = tuple[Box, str, Image.Image | None]  # a box, its colour and its mask


def save_sheet(collection: Collection, hits: Hits, options: argparse.Namespace) -> None:
    regions = hits.regions
    answered = {match.part for hit in hits[:_MOST_HITS] for match in hit.matches}
    heaviest = sorted(answered & set(range(len(regions))), key=lambda part: -regions[part].weight)
    parts = list(range(len(regions))) if options.box else heaviest[:_PARTS_OF_WHOLE]
    colours = {part: _COLOURS[place % len(_COLOURS)] for place, part in enumerate(parts)}
    cells = []
    if options.id or options.image:
        query = Image.open(BytesIO(_query_preview(collection, options))).convert("RGB")
        cells.append(_cell(query, "query", [(regions[part].box, colours[part], None) for part in parts]))
    for rank, hit in enumerate(hits[:_MOST_HITS], options.offset + 1):
        matches = [match for match in hit.matches if match.part in colours] or hit.matches[:1]
        marks: list[Mark] = [
            (
                match.box,
                colours.get(match.part, "white" if parts else _COLOURS[0]),
                Image.open(BytesIO(collection.mask(hit.id, match.region))),
            )
            for match in matches
        ]
        picture = Image.open(BytesIO(collection.preview(hit.id, thumbnail=True))).convert("RGB")
        cells.append(_cell(picture, f"{rank}. {hit.score:.2f}  {hit.id[-26:]}", marks))
    try:
        _sheet(cells).save(options.sheet)
    except (OSError, ValueError, KeyError) as error:
        raise InvalidArgument(
            f"Cannot write {options.sheet}: {error}. Name a .png or .jpg file in a folder that exists."
        ) from None


def _query_preview(collection: Collection, options: argparse.Namespace) -> bytes:
    """An upright JPEG of the query. The store makes it, because the client alone cannot decode every format."""
    if options.id:
        return collection.preview(options.id)
    request = v1.DescribeImageRequest(collection=collection.name, image=arguments.image_bytes(options.image))
    return collection._stub.DescribeImage(request).preview


def _cell(picture: Image.Image, caption: str, marks: Sequence[Mark]) -> Image.Image:
    scale = _CELL / max(picture.size)
    picture = picture.resize((max(1, round(picture.width * scale)), max(1, round(picture.height * scale))))
    for box, colour, mask in marks:
        if mask:
            alpha = mask.getchannel("A").resize(picture.size, Image.Resampling.BILINEAR)
            picture.paste(colour, mask=alpha.point(lambda level: _TINT if level > 127 else 0))
        corners = [side * (size - 1) for side, size in zip(box, picture.size * 2, strict=True)]
        ImageDraw.Draw(picture).rectangle(corners, outline=colour, width=2)
    cell = Image.new("RGB", (_CELL, _CELL + _CAPTION), _BACKGROUND)
    cell.paste(picture, ((_CELL - picture.width) // 2, _CELL - picture.height))
    ImageDraw.Draw(cell).text((2, _CELL + 3), caption, fill="white", font=ImageFont.load_default(13))
    return ImageOps.expand(cell, _GAP // 2, _BACKGROUND)


def _sheet(cells: Sequence[Image.Image]) -> Image.Image:
    width, height = _CELL + _GAP, _CELL + _CAPTION + _GAP
    columns = max(1, min(_COLUMNS, len(cells)))
    sheet = Image.new("RGB", (columns * width, max(1, math.ceil(len(cells) / columns)) * height), _BACKGROUND)
    for place, cell in enumerate(cells):
        sheet.paste(cell, (place % columns * width, place // columns * height))
    return sheet
