"""Derive the async classes from the blocking ones, so that both have the same methods and share all logic."""

import inspect
from collections.abc import Callable, Generator, Iterator
from functools import cached_property, wraps
from typing import Any, ClassVar, Self, get_origin

import regionseek
from regionseek.aio.bridge import Bridge
from regionseek.aio.streams import Stream
from regionseek.results import Listing
from regionseek_core.limits import MAX_BATCH

WRAPPERS: dict[type, type[Wrapper]] = {}
"""The async class of each blocking class."""


class Wrapper:
    """A subclass gets an awaited version of each public method and property of the class that it names."""

    attributes: ClassVar[tuple[str, ...]] = ()
    """The text attributes of the blocking object that are read without a call, and so are not awaited."""

    def __init_subclass__(cls, blocking: type) -> None:
        WRAPPERS[blocking] = cls
        for name, member in public_members(blocking).items():
            if isinstance(member, property | cached_property):
                setattr(cls, name, property(_awaited(_getter(name)), doc=member.__doc__))
            elif batch := stream_batch(member):
                setattr(cls, name, _streamed(member, batch))
            else:
                setattr(cls, name, _awaited(member))

    def __init__(self, blocking: Any) -> None:
        self._blocking = blocking
        vars(self).update({name: getattr(blocking, name) for name in self.attributes})

    def __repr__(self) -> str:
        return f"aio.{self._blocking!r}"


def public_members(blocking: type) -> dict[str, Any]:
    """The class's public methods and properties by name, with those that it inherits."""
    members = inspect.getmembers_static(
        blocking, lambda member: inspect.isfunction(member) or isinstance(member, property | cached_property)
    )
    return {name: member for name, member in members if not name.startswith("_")}


def stream_batch(method: Callable[..., Any]) -> int | None:
    """For a method whose result makes calls as it is read, how many items to read at a time.

    A listing arrives in pages. An iterator may wait for its next item, which must not hold back the last one.
    """
    returned: Any = method.__annotations__["return"]
    if returned is Listing:
        return MAX_BATCH
    origin: object = get_origin(returned)
    return 1 if origin in (Iterator, Generator) else None


def _getter(name: str) -> Callable[[Any], Any]:
    def get(blocking: Any) -> Any:
        return getattr(blocking, name)

    get.__name__ = get.__qualname__ = name  # for the warning about a coroutine that was never awaited
    return get


def _awaited(method: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(method)
    async def awaited(self: Wrapper, /, *args: Any, **kwargs: Any) -> Any:
        bridge = Bridge()
        bound = bridge.bind(method, self._blocking, *args, **kwargs)
        return await bridge.run(lambda: _wrapped(bound()))

    return awaited


def _streamed(method: Callable[..., Any], batch: int) -> Callable[..., Any]:
    @wraps(method)
    def streamed(self: Wrapper, /, *args: Any, **kwargs: Any) -> Stream[Any]:
        return Stream(lambda bridge: bridge.bind(method, self._blocking, *args, **kwargs), batch)

    return streamed


def _wrapped(result: Any) -> Any:
    if type(result) is list:
        return [_wrapped(item) for item in result]
    wrapper = WRAPPERS.get(type(result))
    return wrapper(result) if wrapper else result


class Store(Wrapper, blocking=regionseek.Store):
    """A connection to a server, which tasks may share. Close it, or use it in an `async with` block."""

    close: Callable[[], Any]

    def __await__(self) -> Generator[Any, None, Self]:
        """Connecting waits for nothing, so `connect()` works with or without `await`."""
        return self.__aenter__().__await__()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()


class Collection(Wrapper, blocking=regionseek.Collection):
    """A set of images that are searched together."""

    attributes = ("name",)


class Session(Wrapper, blocking=regionseek.Session):
    """A search that learns from feedback."""

    attributes = ("id",)
