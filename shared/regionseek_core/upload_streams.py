"""Binding a stream of uploads to the collection itself, and not to its name."""

from collections.abc import Callable, Iterator

from regionseek_core import v1

Stream = Callable[[Iterator[v1.AddImagesRequest]], Iterator[v1.AddImagesResponse]]


def bound_to_its_collections(stream: Stream) -> Stream:
    """Keep a stream's later batches out of a new collection that takes the name of the one that it began in."""

    def bound(requests: Iterator[v1.AddImagesRequest]) -> Iterator[v1.AddImagesResponse]:
        ids: dict[str, str] = {}
        for request in requests:
            pinned = v1.AddImagesRequest(collection_id=ids.get(request.collection))
            pinned.MergeFrom(request)
            response = next(stream(iter([pinned])))
            ids[request.collection] = response.collection_id
            yield response

    return bound
