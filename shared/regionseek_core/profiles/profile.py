"""A profile: the list of fields that a collection's images are embedded with."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from regionseek_core.codebook.codebook import Shapes
from regionseek_core.features import Embedding, Features, Floats, Ints
from regionseek_core.fields.field import Field, Pooler, Segmenter

DEEP_METHODS = ("adaptive", "drm", "firm", "irm", "srm", "global")


@dataclass(frozen=True)
class Profile:
    name: str
    version: str  # changes whenever stored embeddings would stop being comparable
    fields: tuple[Field[Segmenter], *tuple[Field[Pooler], ...]]  # the first draws the regions
    methods: tuple[str, ...] = DEEP_METHODS  # the default first
    stored_features_are_query: bool = True  # false where a whole-image query is segmented in its own way

    @cached_property
    def field_names(self) -> list[str]:
        return [field.name for field in self.fields]

    @cached_property
    def shapes(self) -> Shapes:
        """The fields whose vectors methods score."""
        first, *others = self.fields
        return {first.name: first.projected} | {field.name: field.projected for field in others if field.projected}

    @property
    def is_deep(self) -> bool:
        return self.fields[0].projected is not None

    @property
    def reads_text(self) -> bool:
        return any(field.reads_text for field in self.fields)

    @property
    def terms(self) -> Callable[[Floats], Ints] | None:
        return self.fields[0].terms

    def features(self, embedding: Embedding) -> Features:
        """The vector fields side by side, before any projection."""
        return embedding.features(list(self.shapes))
