"""Planning as the matching service does it, over a collection in memory."""

from dataclasses import replace

from regionseek_core.codebook.projection import Projected, Projection
from regionseek_core.features import Features
from regionseek_core.methods.method import Context
from regionseek_core.methods.query import Query, Source, parts_of
from regionseek_core.methods.registry import METHODS

SOURCES = {"whole": Source.PICTURE, "boxes": Source.BOX, "text": Source.WORDS}


def query_of(features, kind, unwanted=None, rounds=()):
    parts = parts_of(SOURCES[kind], features)
    if unwanted is not None:
        parts += parts_of(Source.BOX, Features(features.global_embedding, unwanted, unwanted[:, 0] * 0), wanted=False)
    return Query(parts, rounds)


def fitted(table, dimensions):
    return Projection.fit(table, {"field": Projected(table.regions.shape[1], dimensions)})


def context_for(method, query, corpus):
    """`corpus` has a `projection`, `negatives()` and `nearest(plan, limit)`, and may have `term_frequencies()`."""
    frequencies = corpus.term_frequencies() if hasattr(corpus, "term_frequencies") else None
    context = Context(corpus.projection, corpus.negatives(), frequencies)
    found = {name: corpus.nearest(*each) for name, each in METHODS[method].preliminaries(query, context).items()}
    return replace(context, neighbours={name: each for name, each in found.items() if each})


def plan_for(method, query, corpus):
    return METHODS[method].plan(query, context_for(method, query, corpus) if corpus else Context())
