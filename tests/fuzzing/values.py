"""Random metadata, filters and JSON, drawn from values that lie near each other and near the edges."""

FIELDS = ["a", "a.b", "\xe9", "e\u0301", "b"]
NUMBERS = [0, -0.0, 1, -1, 1.5, 2023, 2**31, 2**53, -(2**53), 1e308, 5e-324]
TEXTS = [
    *(
        "",
        " ",
        "1",
        "a",
        "a ",
        "A",
        "\xe9",
        "e\u0301",
        "\u212b",
        "\xc5",
        "\uffff",
        "\U0001f600",
        "\u1112\u1161",
        "\ud558",
    ),
    *("%_'\"\\", ":x", "\n", "x" * 300, "plumless", "buckeroo"),  # the last two have one CRC-32
]
ORDERINGS = ["$gt", "$gte", "$lt", "$lte"]
WRONG = [
    float("nan"),
    float("inf"),
    2**64,
    -(2**64),
    10**400,
    "\0",
    "\ud800",
    "$",
    "$in",
    "NaN",
    "+2AA-",
    "\\ud800",
    "-",
    "1e999",
    "٣",
]


def date(chance):
    """An ISO 8601 date cut off at any unit, or something close to one."""
    pick = chance.choice
    units = [
        pick(["2023", "2023", "2023", "2024", "0001", "9999", "1969", "0000"]),
        pick(["-02", "-02", "-03", "-12"]),
        pick(["-01", "-28", "-28", "-29", "-31"]),
        pick("TT ") + pick(["00", "23", "23", "24"]),
        pick([":00", ":59"]),
        pick([":00", ":59"]),
        pick([".0", ".5", ".50", ",999", ".999999", ".000000001"]),
    ][: pick([1, 2, 3, 3, 4, 5, 6, 6, 7])]
    return "".join(units) + (pick(["", "", "", "Z", "+01:00", "-0100", " x"]) if len(units) > 3 else "")


def scalar(chance):
    return date(chance) if chance.random() < 0.5 else chance.choice([*NUMBERS, *TEXTS, True, False, None])


def metadata(chance, depth=0):
    def value():
        if (shape := chance.random()) < 0.15 and depth < 2:
            return metadata(chance, depth + 1)
        return [value() for _ in range(chance.randrange(4))] if shape < 0.35 else scalar(chance)

    return {field: value() for field in FIELDS if chance.random() < 0.6}


def where(chance, depth=0):
    """A filter that is mostly valid."""
    if depth < 3 and chance.random() < 0.3:
        name = chance.choice(["$and", "$or", "$not"])
        parts = [where(chance, depth + 1) for _ in range(1 if name == "$not" else chance.randrange(4))]
        return {name: parts[0] if name == "$not" else parts}
    return {
        chance.choice([*FIELDS, *FIELDS, "$id", "$id", "$width", "$height"]): _test(chance)
        for _ in range(chance.choice([0, 1, 1, 1, 1, 2]))
    }


def _test(chance):
    match chance.choice(["equal", "$in", "$exists", "$not", "$contains", "$prefix", *ORDERINGS]):
        case "$contains" | "$prefix" as test:
            return {test: chance.choice([*TEXTS, date(chance), "2023", "-02", "x", "e", "%", "_"])}
        case "equal":
            return scalar(chance)
        case "$in":
            return {"$in": [scalar(chance) for _ in range(chance.randrange(12))]}
        case "$exists":
            return {"$exists": chance.random() < 0.5}
        case "$not":
            return {"$not": _test(chance)}
        case ordering:
            return {ordering: scalar(chance)}


def junk(chance, depth=0):
    shape = chance.random()
    if shape < 0.03:
        nested, in_lists = None, chance.random() < 0.5
        for _ in range(chance.choice([9, 30, 120, 900])):
            nested = [nested] if in_lists else {"$not": nested}
        return nested
    if shape < 0.2 and depth < 3:
        return [junk(chance, depth + 1) for _ in range(chance.randrange(3))]
    if shape < 0.4 and depth < 3:
        names = [*FIELDS, *ORDERINGS, "$and", "$or", "$not", "$in", "$exists", "", "\0", "\ud800"]
        return {chance.choice(names): junk(chance, depth + 1) for _ in range(chance.randrange(3))}
    return chance.choice(WRONG) if shape < 0.7 else scalar(chance)


def damaged(chance, value):
    """The value with one of its parts replaced by junk."""
    if isinstance(value, dict) and value and chance.random() < 0.85:
        name = chance.choice(list(value))
        return value | {name: damaged(chance, value[name])}
    if isinstance(value, list) and value and chance.random() < 0.85:
        return [*value[:-1], damaged(chance, value[-1])]
    return junk(chance)
