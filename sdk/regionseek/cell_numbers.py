"""Numbers as people and spreadsheets write them: 1,234.50, 1 234,50 €, (12), 15%."""

import re
from decimal import Decimal

DECIMAL_MARKS = (".", ",")

_CURRENCY = (
    r"(?:[A-Z]{0,2}\$|[€£¥₹₩₽₺₪₫฿₴₦₱¢円元]|kr\.?|zł|Kč"
    r"|USD|EUR|GBP|JPY|CNY|CHF|CAD|AUD|NZD|INR|BRL|MXN|SEK|NOK|DKK|PLN|CZK)"
)
_PLAIN_FORMS = str.maketrans("−–\xa0\u202f\u2009’０１２３４５６７８９．，－％￥", "--   '0123456789.,-%¥")
_PHONE_NUMBER = re.compile(r"\+[\d ]{7,}")
_DECORATED = re.compile(
    rf"(?P<before>[-+]?)(?:(?P<currency>{_CURRENCY}) ?)?(?P<sign>[-+]?)"
    r"(?P<digits>[\d.,](?:[\d.,' ]*\d)?(?:[eE][-+]?\d\d?)?)"
    rf"(?P<after>-?) ?(?P<unit>%|{_CURRENCY})?",
    re.ASCII,
)
_WHOLE = r"0|[1-9]\d{0,14}"  # with a leading zero or more digits, it is a code
_DIGITS = {
    mark: re.compile(
        # In groups of three, or in India's groups of two and a last of three.
        rf"(?:{_WHOLE}|[1-9]\d{{0,2}}([{group} '])\d{{3}}(?:\1\d{{3}}){{0,3}}"
        rf"|[1-9]\d?(?:,\d\d){{1,5}},\d{{3}}|(?=[{mark}]))"
        rf"(?:[{mark}]\d+)?(?:[eE][-+]?\d\d?)?",
        re.ASCII,
    )
    for mark, group in (".,", ",.")
}
_LONGEST = 64  # characters


def read_number(cell: str, mark: str) -> float | None:
    """The cell's value if `mark` is its decimal mark, or None if it is no number then. 15% is 0.15."""
    if not (parts := _parts(cell)) or not _DIGITS[mark].fullmatch(digits := parts["digits"]) or digits.count(mark) > 1:
        return None
    signs = parts["before"] + parts["sign"] + parts["after"] + "-" * cell.startswith("(")
    if len(signs) > 1 or (parts["currency"] and parts["unit"]) or _PHONE_NUMBER.fullmatch(cell):
        return None
    value = Decimal(re.sub(rf"[^-+\deE{mark}]", "", digits).replace(",", "."))
    return float((-value if signs == "-" else value) / (100 if parts["unit"] == "%" else 1))


def currency_of(cell: str) -> str | None:
    parts = _parts(cell)
    unit = parts["currency"] or parts["unit"] if parts else None
    return None if unit == "%" else unit


def is_numeric(cell: str) -> bool:
    """Whether the cell is made of digits and what goes with them, even if it is a code and not a number."""
    return bool(_parts(cell)) or bool(re.fullmatch(r"[-+\d.,]+", cell, re.ASCII))


def _parts(cell: str) -> re.Match[str] | None:
    if cell.startswith("(") and cell.endswith(")"):  # as accountants write a negative amount
        cell = cell[1:-1]
    return _DECORATED.fullmatch(cell.translate(_PLAIN_FORMS)) if len(cell) <= _LONGEST else None
