"""IRuRF (sections II and IV): tf-idf over the dictionary of regions, cosine ranking, and Rocchio's feedback."""

import numpy as np

from regionseek_core.compiled import kernel
from regionseek_core.features import Arrays, FeatureTable, Floats, Ints
from regionseek_core.fields.classic.dictionary import TERMS, regions_of, term_counts, terms_of
from regionseek_core.methods.method import Context, Matches, QueryPlan
from regionseek_core.methods.query import Query

ALPHA, BETA, GAMMA = 1.0, 4.0, 2.0


def inverse_frequencies(images: int, frequencies: Ints, terms: int = TERMS) -> Floats:
    """Eq. 2: the idf of every term. A term that is in no image counts as being in one."""
    document_frequencies = np.ones(terms)
    document_frequencies[: len(frequencies)] = np.maximum(frequencies, 1)
    return (np.log2(np.maximum(images, document_frequencies) / document_frequencies) + 1).astype(np.float32)


def rocchio(query: Floats, relevant: list[Floats], irrelevant: list[Floats]) -> Floats:
    """Eq. 6: move the query towards the mean of the relevant images, and away from that of the irrelevant ones."""
    moved = ALPHA * query
    for factor, examples in ((BETA, relevant), (-GAMMA, irrelevant)):
        if examples:
            moved += factor * np.mean(examples, axis=0)
    return moved


@kernel
def cosines(query: Floats, idf: Floats, counts: Floats, rows: Ints) -> Floats:
    """Eq. 4: the cosine between the query's vector and the tf-idf vector of each row of term counts."""
    length = np.sqrt((query * query).sum())
    result = np.zeros(len(rows), np.float32)
    for position, row in enumerate(rows):
        product = square = np.float32(0)
        for term in range(len(query)):
            weight = counts[row, term] * idf[term]
            product += query[term] * weight
            square += weight * weight
        if product != 0:
            result[position] = product / (length * np.sqrt(square))
    return result


def plan(query: Query, context: Context) -> QueryPlan:
    idf = inverse_frequencies(*context.term_frequencies or (0, np.zeros(0, np.int64)))
    examples: dict[bool, list[Floats]] = {True: [], False: []}
    for judgement in query.judgements:
        examples[judgement.relevant].append(idf * term_counts(judgement.meant.regions))
    vector = rocchio(idf * query.features.global_embedding, examples[True], examples[False])
    terms = terms_of(query.features.regions)
    influence = np.maximum(vector[terms], np.float32(1e-6)) / np.bincount(terms)[terms]
    arrays: Arrays = {"vector": vector, "idf": idf, "terms": terms}
    wanted = np.flatnonzero(vector > 0)
    peers = regions_of(wanted) if len(wanted) else None
    return QueryPlan("irurf", arrays, (influence / influence.sum()).astype(np.float32), peers=peers)


def score(arrays: Arrays, table: FeatureTable, rows: Ints) -> Floats:
    return cosines(arrays["vector"], arrays["idf"], table.global_embeddings, rows)


def explain(arrays: Arrays, table: FeatureTable, rows: Ints) -> Matches:
    """For each shared term, pair its largest regions in the query and the hit. The score is its share of the cosine."""
    terms, query_regions = np.unique(arrays["terms"], return_index=True)
    hits = table.take(rows)
    owners = np.repeat(np.arange(len(rows)), np.diff(hits.starts))
    keys, first = np.unique(owners * TERMS + terms_of(hits.regions), return_index=True)
    shared = np.isin(keys % TERMS, terms[arrays["vector"][terms] > 0])
    position, term = np.divmod(keys[shared], TERMS)
    weights = hits.global_embeddings * arrays["idf"]
    lengths = np.linalg.norm(weights, axis=1)[position] * np.linalg.norm(arrays["vector"])
    scores = arrays["vector"][term] * weights[position, term] / lengths
    return Matches(position, query_regions[np.searchsorted(terms, term)], first[shared] - hits.starts[position], scores)
