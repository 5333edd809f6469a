"""The image header of a JPEG XL codestream (ISO/IEC 18181-1). imagecodecs does not say if alpha is premultiplied."""

from typing import NamedTuple

ALPHA, BLACK = 0, 4  # types of extra channel

_Choices = tuple[tuple[int, int], ...]  # four pairs of an offset and a number of bits to add to it
_HEADER_BYTES = 16_384
_SIDE = ((1, 9), (1, 13), (1, 18), (1, 30))
_ENUM = ((0, 0), (1, 0), (2, 4), (18, 6))
_RATIOS = ((1, 1), (12, 10), (4, 3), (3, 2), (16, 9), (5, 4), (2, 1))
_SPOT_COLOUR, _COLOUR_FILTER = 2, 5


class Header(NamedTuple):
    size: tuple[int, int]
    orientation: int = 1
    animated: bool = False
    bits: int = 8
    extra_channels: tuple[int, ...] = ()  # their types
    premultiplied: bool = False


class _Bits:
    def __init__(self, data: bytes) -> None:
        self._value, self._left = int.from_bytes(data, "little"), 8 * len(data)

    def take(self, count: int = 1) -> int:
        if count > self._left:
            raise ValueError("its header is cut short")
        taken = self._value & ((1 << count) - 1)
        self._value, self._left = self._value >> count, self._left - count
        return taken

    def choose(self, choices: _Choices) -> int:
        """The standard's U32."""
        offset, count = choices[self.take(2)]
        return offset + self.take(count)


def read_header(codestream: bytes) -> Header:
    if not codestream.startswith(b"\xff\x0a"):
        raise ValueError("it has no codestream")
    bits = _Bits(codestream[2:_HEADER_BYTES])
    header = Header(_size(bits))
    if bits.take():  # all defaults
        return header
    if bits.take():
        header = _extra_fields(bits, header)
    depth = _depth(bits)
    bits.take()  # whether 16-bit buffers suffice
    extras = [_extra_channel(bits) for _ in range(bits.choose(((0, 0), (1, 0), (2, 4), (1, 12))))]
    return header._replace(
        bits=depth,
        extra_channels=tuple(kind for kind, _ in extras),
        premultiplied=any(premultiplied for _, premultiplied in extras),
    )


def _size(bits: _Bits) -> tuple[int, int]:
    small = bits.take()

    def side() -> int:
        return 8 * (bits.take(5) + 1) if small else bits.choose(_SIDE)

    height, ratio = side(), bits.take(3)
    return height * _RATIOS[ratio - 1][0] // _RATIOS[ratio - 1][1] if ratio else side(), height


def _extra_fields(bits: _Bits, header: Header) -> Header:
    orientation = bits.take(3) + 1
    if bits.take():  # a size to show it at
        _size(bits)
    if bits.take():  # a preview's size
        side = ((16, 0), (32, 0), (1, 5), (33, 9)) if bits.take() else ((1, 6), (65, 8), (321, 10), (1345, 12))
        bits.choose(side)
        if not bits.take(3):
            bits.choose(side)
    if animated := bool(bits.take()):  # the rate of ticks, the count of loops, and whether frames have timecodes
        bits.choose(((100, 0), (1000, 0), (1, 10), (1, 30)))
        bits.choose(((1, 0), (1001, 0), (1, 8), (1, 10)))
        bits.choose(((0, 0), (0, 3), (0, 16), (0, 32)))
        bits.take()
    return header._replace(orientation=orientation, animated=animated)


def _depth(bits: _Bits) -> int:
    if not bits.take():
        return bits.choose(((8, 0), (10, 0), (12, 0), (1, 6)))
    float_bits = bits.choose(((32, 0), (16, 0), (24, 0), (1, 6)))
    bits.take(4)  # how many are the exponent's
    return float_bits


def _extra_channel(bits: _Bits) -> tuple[int, bool]:
    """Its type, and whether the colours are premultiplied by it."""
    if bits.take():
        return ALPHA, False
    kind = bits.choose(_ENUM)
    _depth(bits)
    bits.choose(((0, 0), (3, 0), (4, 0), (1, 3)))  # its subsampling
    bits.take(8 * bits.choose(((0, 0), (0, 4), (16, 5), (48, 10))))  # its name
    if kind == _SPOT_COLOUR:
        bits.take(64)
    if kind == _COLOUR_FILTER:
        bits.choose(((1, 0), (0, 2), (3, 4), (19, 8)))
    return kind, kind == ALPHA and bool(bits.take())
