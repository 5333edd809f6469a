"""Which of a session's judgements are in force. The server and the client both read it from here."""

from collections.abc import Iterable

from regionseek_core import v1


def region_of(judgement: v1.Judgement) -> int | None:
    """None judges the whole image."""
    return judgement.region if judgement.HasField("region") else None


def contradict(one: v1.Judgement, other: v1.Judgement) -> bool:
    """Whether two judgements of one image cannot both hold. A relevant image may have an irrelevant region."""
    if one.relevant == other.relevant:
        return False
    refusal = other if one.relevant else one
    return region_of(refusal) is None or region_of(one) == region_of(other)


def in_force(rounds: Iterable[v1.Round]) -> list[tuple[int, v1.Judgement]]:
    """Each with its round's number. A judgement overrides earlier ones that it contradicts or that judge the same."""
    by_image: dict[str, list[tuple[int, v1.Judgement]]] = {}
    for number, judged in enumerate(rounds):
        for new in judged.judgements:
            earlier = by_image.get(new.id, [])
            kept = [each for each in earlier if region_of(each[1]) != region_of(new) and not contradict(each[1], new)]
            by_image[new.id] = [*kept, (number, new)]
    return [each for judged in by_image.values() for each in judged]
