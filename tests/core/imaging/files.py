"""Image files made for the tests."""

import struct
import zlib
from io import BytesIO

import imagecodecs
import numpy as np
import pillow_heif
import tifffile
from PIL import Image, ImageCms

CORNERS = np.array([[(200, 40, 40), (40, 180, 60)], [(50, 60, 190), (220, 210, 80)]], np.uint8)
FORMATS = ["JPEG", "PNG", "GIF", "WEBP", "TIFF", "BMP", "AVIF", "HEIC", "JXL", "PSD"]


def quarters(width=96, height=64):
    """A picture that no turn or flip maps onto itself."""
    return Image.fromarray(CORNERS).resize((width, height), Image.Resampling.NEAREST)


def corners(image):
    pixels = np.asarray(image).astype(int)
    return pixels[image.height // 4 :: image.height // 2, image.width // 4 :: image.width // 2][:2, :2]


def assert_quarters(picture):
    assert picture.image.mode == "RGB"
    np.testing.assert_allclose(corners(picture.image), CORNERS, atol=6)


def saved(image, kind, **options):
    if kind == "JXL":
        return bytes(imagecodecs.jpegxl_encode(np.asarray(image), **{"lossless": True, "effort": 1} | options))
    if kind == "PSD":
        return psd(np.asarray(image), **options)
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


def tiff(samples, **options):
    output = BytesIO()
    tifffile.imwrite(output, samples, metadata=None, **options)
    return output.getvalue()


def psd(samples, colour_mode=3, compression=1, version=1, resources=None, layer_count=0, palette=b""):
    """A Photoshop file with this flattened picture. Its layers are only counted."""
    planes = np.moveaxis(np.atleast_3d(samples), 2, 0).astype(samples.dtype.newbyteorder(">"), order="C")
    if compression == 1:
        rows = [imagecodecs.packbits_encode(row.tobytes()) for plane in planes for row in plane]
        pixels = np.array([len(row) for row in rows], f">u{2 * version}").tobytes() + b"".join(rows)
    else:
        pixels = zlib.compress(planes.tobytes()) if compression else planes.tobytes()
    blocks = b"".join(
        struct.pack(">4sHHI", b"8BIM", key, 0, len(value)) + value + bytes(len(value) % 2)
        for key, value in (resources or {}).items()
    )
    layers = (2).to_bytes(4 * version) + struct.pack(">h", layer_count) if layer_count else b""
    header = struct.pack(">4sH6xHIIHH", b"8BPS", version, *planes.shape, 8 * planes.itemsize, colour_mode)
    sections = (len(part).to_bytes(size) + part for part, size in ((palette, 4), (blocks, 4), (layers, 4 * version)))
    return header + b"".join(sections) + compression.to_bytes(2) + pixels


def box(name, content):
    return struct.pack(">I4s", len(content) + 8, name) + content


def png_chunk(name, content):
    return struct.pack(">I", len(content)) + name + content + struct.pack(">I", zlib.crc32(name + content))


def with_chunk(png, chunk):
    return png[:33] + chunk + png[33:]


def profile_with_red_and_blue_swapped():
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    return srgb.replace(b"rXYZ", b"----").replace(b"bXYZ", b"rXYZ").replace(b"----", b"bXYZ")
