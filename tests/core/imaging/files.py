"""Image files made for the tests."""

import struct
from io import BytesIO

import numpy as np
import pillow_heif
from PIL import Image

CORNERS = np.array([[(200, 40, 40), (40, 180, 60)], [(50, 60, 190), (220, 210, 80)]], np.uint8)
FORMATS = ["JPEG", "PNG", "GIF", "WEBP", "TIFF", "BMP", "AVIF", "HEIC"]


def quarters(width=96, height=64):
    """A picture that no turn or flip maps onto itself."""
    return Image.fromarray(CORNERS).resize((width, height), Image.Resampling.NEAREST)


def corners(image):
    pixels = np.asarray(image).astype(int)
    return pixels[image.height // 4 :: image.height // 2, image.width // 4 :: image.width // 2][:2, :2]


def saved(image, kind, **options):
    output = BytesIO()
    if kind == "HEIC":
        pillow_heif.from_pillow(image).save(output, **options)
    else:
        image.save(output, kind, **options)
    return output.getvalue()


def exif(tags):
    block = Image.Exif()
    block.update(tags)
    return block.tobytes()


def with_segment(jpeg, marker, payload):
    return jpeg[:2] + bytes([0xFF, marker]) + struct.pack(">H", len(payload) + 2) + payload + jpeg[2:]


def xmp(*keywords, attributes=""):
    items = "".join(f"<rdf:li>{word}</rdf:li>" for word in keywords)
    return (
        '<?xpacket begin="\ufeff"?><x:xmpmeta xmlns:x="adobe:ns:meta/">'
        '<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
        f'<rdf:Description xmlns:dc="http://purl.org/dc/elements/1.1/" {attributes}>'
        f"<dc:subject><rdf:Bag>{items}</rdf:Bag></dc:subject>"
        "<dc:creator><rdf:Seq><rdf:li>no keyword</rdf:li></rdf:Seq></dc:creator>"
        '</rdf:Description></rdf:RDF></x:xmpmeta><?xpacket end="w"?>'
    ).encode()
