"""The inference service."""

from regionseek_core import v1
from regionseek_core.catalog import collections
from regionseek_core.profiles.registry import profile_named
from regionseek_services.inference.encoders import Describers
from regionseek_services.inference.queries import Queries
from regionseek_services.runtime.backing import Backing
from regionseek_services.runtime.scope import bound


class Inference:
    def __init__(self, backing: Backing) -> None:
        self._backing = backing
        self.embedder = Describers(backing.settings)
        self._queries = Queries(backing, self.embedder)

    def warm_up(self) -> None:
        for name in self._backing.settings.profiles:
            self.LoadProfile(v1.LoadProfileRequest(profile=name))

    def LoadProfile(self, request: v1.LoadProfileRequest) -> v1.Empty:
        self.embedder.load(profile_named(request.profile))
        return v1.Empty()

    def DescribeImage(self, request: v1.DescribeImageRequest) -> v1.DescribeImageResponse:
        return self._queries.regions(self._backing.collection(request.collection), request, bound())

    def DescribeQuery(self, request: v1.DescribeQueryRequest) -> v1.DescribeQueryResponse:
        with self._backing.catalog.read() as db:
            collection = collections.keyed(db, request.collection_key)
        return self._queries.describe(collection, request, bound())
