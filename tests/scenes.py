"""Made pictures with detail at every scale, as photos have, and the edits that people make to them."""

import random
from io import BytesIO

from PIL import Image, ImageDraw, ImageFilter


def scene(seed, size=(400, 300)):
    """Overlapping shapes of many sizes: the dead leaves model of natural images."""
    chance = random.Random(seed)
    image = Image.new("RGB", size, "grey")
    pen = ImageDraw.Draw(image)
    for reach in sorted((min(size) / 50 * chance.random() ** -0.6 for _ in range(500)), reverse=True):
        x, y = chance.uniform(0, size[0]), chance.uniform(0, size[1])
        corners = [(x + chance.gauss(0, reach), y + chance.gauss(0, reach)) for _ in range(3)]
        pen.polygon(corners, tuple(chance.randrange(256) for _ in range(3)))
    return image.filter(ImageFilter.GaussianBlur(0.7))


def part(image, box):
    return image.crop([round(share * side) for share, side in zip(box, image.size * 2, strict=True)])


def pasted(image, backdrop, box):
    left, top, right, bottom = (round(share * side) for share, side in zip(box, backdrop.size * 2, strict=True))
    page = backdrop.copy()
    page.paste(image.resize((right - left, bottom - top)), (left, top))
    return page


def jpeg(image, quality=80):
    output = BytesIO()
    image.convert("RGB").save(output, "JPEG", quality=quality)
    return output.getvalue()


def recompressed(image, quality=60):
    return Image.open(BytesIO(jpeg(image, quality)))
