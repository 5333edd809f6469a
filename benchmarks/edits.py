"""The edits that make a copy of a photo, and documents that share a layout but are no copies."""

import random

from PIL import Image, ImageDraw, ImageEnhance, ImageFont, ImageOps


def overlaid(image, draw):
    layer = Image.new("RGBA", image.size)
    draw(ImageDraw.Draw(layer), *image.size)
    return Image.alpha_composite(image.convert("RGBA"), layer).convert("RGB")


def watermarked(image, opacity=110, place=(0.5, 0.5), size=0.11, colour=(255, 255, 255), outline=0):
    def draw(pen, width, height):
        font, at = ImageFont.load_default(size * width), (place[0] * width, place[1] * height)
        pen.text(at, "© Sample 2024", (*colour, opacity), font, "mm", stroke_width=outline, stroke_fill="black")

    return overlaid(image, draw)


def banded(image, opacity):
    def draw(pen, width, height):
        pen.rectangle((0, 0.87 * height, width, height), (0, 0, 0, opacity))
        pen.text((width / 2, 0.935 * height), "photos.example", "white", ImageFont.load_default(height / 16), "mm")

    return overlaid(image, draw)


def badged(image):
    def draw(pen, width, height):
        pen.rectangle((0.74 * width, 0.05 * height, 0.96 * width, 0.17 * height), "#d81020")
        pen.text((0.85 * width, 0.11 * height), "NEWS", "white", ImageFont.load_default(width / 20), "mm")

    return overlaid(image, draw)


def hue_shifted(image):
    hue, *rest = image.convert("HSV").split()
    return Image.merge("HSV", [hue.point(lambda value: (value + 25) % 256), *rest]).convert("RGB")


EDITS = {
    "halved": lambda image: image.resize((image.width // 2, image.height // 2)),
    "stretched": lambda image: image.resize((round(image.width * 1.25), image.height)),
    "cropped": lambda image: ImageOps.crop(image, (image.width // 8, image.height // 20, 0, image.height // 10)),
    "framed": lambda image: ImageOps.expand(image, min(image.size) // 12, "white"),
    "mirrored": ImageOps.mirror,
    "turned": lambda image: image.rotate(90, expand=True),
    "upturned": lambda image: image.rotate(180),
    "tilted": lambda image: image.rotate(5, Image.Resampling.BICUBIC),
    "tilted_whole": lambda image: image.rotate(-8, Image.Resampling.BICUBIC, expand=True, fillcolor="white"),
    "grey": lambda image: image.convert("L").convert("RGB"),
    "sepia": lambda image: ImageOps.colorize(image.convert("L"), "#2a1400", "#ffe8c0"),
    "brightened": lambda image: ImageEnhance.Brightness(image).enhance(1.35),
    "vivid": lambda image: ImageEnhance.Contrast(ImageEnhance.Color(image).enhance(1.7)).enhance(1.3),
    "hue_shifted": hue_shifted,
    "channels_swapped": lambda image: Image.merge("RGB", image.split()[::-1]),
    "watermarked": watermarked,
    "signed": lambda image: watermarked(image, 255, (0.75, 0.92), 0.06),
    "signed_in_red": lambda image: watermarked(image, 255, (0.5, 0.8), 0.09, (255, 20, 20)),
    "captioned": lambda image: watermarked(image, 255, (0.5, 0.12), 0.1, outline=2),
    "banded": lambda image: banded(image, 140),
    "barred": lambda image: banded(image, 255),
    "badged": badged,
}


def receipt(amount="120.50", name="Garden", dark=False):
    shot = Image.new("RGB", (1080, 2340), "#121212" if dark else "white")
    pen, font = ImageDraw.Draw(shot), ImageFont.load_default(44)
    pen.rectangle((0, 0, 1080, 260), "#1565c0")
    pen.text((60, 140), "Payment sent", "white", font)
    for row, (label, value) in enumerate({"To": name, "Amount": amount, "Date": "2024-03-18"}.items()):
        pen.text((60, 500 + 160 * row), label, "gray", font)
        pen.text((560, 500 + 160 * row), value, "white" if dark else "black", font)
    return shot


def letter(total="1,380", lines=40):
    """A page of small print, with one figure in it."""
    chance, page = random.Random(0), Image.new("RGB", (1240, 1754), "#f6f3ea")
    pen, font = ImageDraw.Draw(page), ImageFont.load_default(24)
    for row in range(lines):
        words = ("".join(chance.choices("etaoinshrdlu", k=chance.randint(2, 9))) for _ in range(14))
        pen.text((100, 200 + 36 * row), " ".join(words), "#202020", font)
    pen.text((100, 120), f"Total due: {total}", "#202020", font)
    return page


def post(photo, likes="1,204"):
    """A screenshot that is mostly a photo."""
    shot = Image.new("RGB", (1080, 1500), "white")
    shot.paste(ImageOps.fit(photo, (1080, 1200)), (0, 140))
    ImageDraw.Draw(shot).text((40, 1390), f"{likes} likes", "black", ImageFont.load_default(44))
    return shot
