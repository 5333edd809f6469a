"""The tags in an XMP packet, whether it is embedded or a sidecar. Standard library only."""

import math
from collections import defaultdict
from contextlib import suppress
from typing import NamedTuple
from xml.parsers import expat

from regionseek_core.imaging.fields import MAX_TEXT, Said, degrees

MAX_XMP_BYTES = 32 * 1024 * 1024  # Photoshop's history of a much-edited file runs to tens of megabytes

_SUBJECT = "http://purl.org/dc/elements/1.1/ subject"
_RIGHTS, _CAPTION = (f"http://purl.org/dc/elements/1.1/ {name}" for name in ("rights", "description"))
_RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
_ROOT, _ITEM = f"{_RDF} RDF", f"{_RDF} li"
_LANGUAGE = "http://www.w3.org/XML/1998/namespace lang"
_MAKE, _MODEL = (f"http://ns.adobe.com/tiff/1.0/ {name}" for name in ("Make", "Model"))
_LATITUDE, _LONGITUDE = (f"http://ns.adobe.com/exif/1.0/ GPS{name}" for name in ("Latitude", "Longitude"))
_ORIENTATION = "http://ns.adobe.com/tiff/1.0/ Orientation"
_DATES = (  # the most trusted first
    "http://ns.adobe.com/exif/1.0/ DateTimeOriginal",
    "http://ns.adobe.com/photoshop/1.0/ DateCreated",
    "http://ns.adobe.com/exif/1.0/ DateTimeDigitized",
)
_PROPERTIES = (*_DATES, _ORIENTATION, _RIGHTS, _CAPTION, _MAKE, _MODEL, _LATITUDE, _LONGITUDE)
_MAX_DEPTH = 64
_MAX_ITEMS = 10_000
_MAX_NAME = 1_000  # characters
_MAX_NAMES = 10_000  # the parser keeps each distinct name
_MAX_TAG_BYTES = 4 * 1024 * 1024  # the parser holds all of a tag's attributes at once
_STEP_BYTES = 256 * 1024


class Xmp(NamedTuple):
    said: Said
    orientation: str


def read_xmp(packet: bytes) -> Xmp:
    """Whatever comes before any damage. The packet is streamed, so a large one takes little memory."""
    reader = _Reader()
    with suppress(expat.ExpatError, ValueError, LookupError):  # the last is for an unknown encoding
        reader.read(packet[:MAX_XMP_BYTES].lstrip())
    found = defaultdict(str, reader.properties)
    said = Said(
        dates=[found[name] for name in _DATES],
        keywords=reader.keywords,
        cameras=[(found[_MAKE], found[_MODEL])],
        copyrights=[found[_RIGHTS]],
        captions=[found[_CAPTION]],
        places=[(_coordinate(found[_LATITUDE]), _coordinate(found[_LONGITUDE]))],
    )
    return Xmp(said, found[_ORIENTATION])


def _coordinate(text: str) -> float:
    """XMP writes "48,51.5N" or "48,51,30N". Some programs write signed degrees instead."""
    with suppress(ValueError):
        return degrees(map(float, text[:-1].split(",")[:3]), text[-1]) if text[-1:].isalpha() else float(text)
    return math.nan


class _Reader:
    def __init__(self) -> None:
        self.properties: dict[str, str] = {}
        self.keywords: list[str] = []
        self._open_elements: list[str] = []
        self._names: set[str] = set()
        self._text = self._language = ""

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
        self._text, self._language = "", attributes.get(_LANGUAGE, "")
        self._count_names(name, *attributes)
        if len(self._open_elements) > _MAX_DEPTH:
            raise ValueError("The packet is nested too deeply.")
        if attributes and self._is_at(1):  # a simple property may be written as an attribute or as an element
            self.properties = {name: attributes[name] for name in _PROPERTIES if name in attributes} | self.properties

    def _characters(self, text: str) -> None:
        self._text = (self._text + text)[:MAX_TEXT]

    def _end(self, name: str) -> None:
        self._open_elements.pop()
        if name == _ITEM and _SUBJECT in self._open_elements and len(self.keywords) < _MAX_ITEMS:
            self.keywords.append(self._text)
        elif name in _PROPERTIES and self._is_at(1):
            self.properties.setdefault(name, self._text.strip())
        elif name == _ITEM and self._is_at(3):  # it may be one of a text's translations
            owner = self._open_elements[-2]
            if owner in _PROPERTIES and (self._language == "x-default" or not self.properties.get(owner)):
                self.properties[owner] = self._text.strip()

    def _is_at(self, depth: int) -> bool:
        """Whether so many elements are open within rdf:RDF. Deeper properties describe placed or earlier files."""
        return self._open_elements[-depth - 1 : -depth] == [_ROOT]

    def _count_names(self, *names: str) -> None:
        self._names.update(names)
        if len(self._names) > _MAX_NAMES or max(map(len, names)) > _MAX_NAME:
            raise ValueError("The packet has too many names, or one that is too long.")

    def _refuse_doctype(self, *_: object) -> None:
        raise ValueError("XMP has no document type, whose entities could expand without bound.")
