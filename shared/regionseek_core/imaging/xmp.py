"""The date and keywords in an XMP packet, whether it is embedded or a sidecar. Standard library only."""

from contextlib import suppress
from typing import NamedTuple
from xml.parsers import expat

MAX_XMP_BYTES = 32 * 1024 * 1024  # Photoshop's history of a much-edited file runs to tens of megabytes

_SUBJECT = "http://purl.org/dc/elements/1.1/ subject"
_ITEM = "http://www.w3.org/1999/02/22-rdf-syntax-ns# li"
_ORIENTATION = "http://ns.adobe.com/tiff/1.0/ Orientation"
_DATES = (  # the most trusted first
    "http://ns.adobe.com/exif/1.0/ DateTimeOriginal",
    "http://ns.adobe.com/photoshop/1.0/ DateCreated",
    "http://ns.adobe.com/exif/1.0/ DateTimeDigitized",
)
_PROPERTIES = (*_DATES, _ORIENTATION)
_MAX_DEPTH = 64
_MAX_ITEMS = 10_000
_MAX_TEXT = 1_000  # characters
_MAX_NAMES = 10_000  # the parser keeps each distinct name
_MAX_TAG_BYTES = 4 * 1024 * 1024  # the parser holds all of a tag's attributes at once
_STEP_BYTES = 256 * 1024


class Xmp(NamedTuple):
    dates: list[str]  # as written, the most trusted first
    keywords: list[str]
    orientation: str


def read_xmp(packet: bytes) -> Xmp:
    """Whatever comes before any damage. The packet is streamed, so a large one takes little memory."""
    reader = _Reader()
    with suppress(expat.ExpatError, ValueError, LookupError):  # the last is for an unknown encoding
        reader.read(packet[:MAX_XMP_BYTES].lstrip())
    found = reader.properties
    return Xmp([found[name] for name in _DATES if name in found], reader.keywords, found.get(_ORIENTATION, ""))


class _Reader:
    def __init__(self) -> None:
        self.properties: dict[str, str] = {}
        self.keywords: list[str] = []
        self._open_elements: list[str] = []
        self._names: set[str] = set()
        self._text = ""

    def read(self, packet: bytes) -> None:
        parser = expat.ParserCreate(namespace_separator=" ")
        parser.buffer_text = True
        parser.StartElementHandler, parser.EndElementHandler = self._start, self._end
        parser.CharacterDataHandler, parser.StartDoctypeDeclHandler = self._characters, self._refuse_doctype
        parser.StartNamespaceDeclHandler = lambda prefix, _: self._count_names(prefix or "")
        for start in range(0, len(packet), _STEP_BYTES):
            if start - parser.CurrentByteIndex > _MAX_TAG_BYTES:
                return
            parser.Parse(packet[start : start + _STEP_BYTES])
        parser.Parse(b"", True)

    def _start(self, name: str, attributes: dict[str, str]) -> None:
        self._open_elements.append(name)
        self._text = ""
        self._count_names(name, *attributes)
        if len(self._open_elements) > _MAX_DEPTH:
            raise ValueError("The packet is nested too deeply.")
        if attributes:  # a simple property may be written as an attribute or as an element
            self.properties = {name: attributes[name] for name in _PROPERTIES if name in attributes} | self.properties

    def _characters(self, text: str) -> None:
        self._text = (self._text + text)[:_MAX_TEXT]

    def _end(self, name: str) -> None:
        self._open_elements.pop()
        if name == _ITEM and _SUBJECT in self._open_elements and len(self.keywords) < _MAX_ITEMS:
            self.keywords.append(self._text)
        elif name in _PROPERTIES:
            self.properties.setdefault(name, self._text.strip())

    def _count_names(self, *names: str) -> None:
        self._names.update(names)
        if len(self._names) > _MAX_NAMES or max(map(len, names)) > _MAX_TEXT:
            raise ValueError("The packet has too many names, or one that is too long.")

    def _refuse_doctype(self, *_: object) -> None:
        raise ValueError("XMP has no document type, whose entities could expand without bound.")
