"""Calls to the hosts that the operator has listed, within limits on size, time and redirects."""

import asyncio
import ssl
import threading
from collections.abc import Coroutine, Mapping, Sequence
from contextlib import AbstractAsyncContextManager, suppress
from functools import cache
from typing import IO, Any, Self

import httpx2

from regionseek_core.errors import Error
from regionseek_core.hosts import check_url

MAX_REDIRECTS = 5
_HEADERS = {"user-agent": "RegionSeek", "accept-encoding": "identity"}
_PASSING_STATUSES = {408, 425, 429, 500, 502, 503, 504}
_MOST_ANSWER_BYTES = 64 * 1024  # of a webhook's answer, which is read only so that its connection can be used again
_STOP_CHECK_SECONDS = 0.1


class CallFailed(Exception):
    """Its message never quotes the URL, which may hold a token."""

    def __init__(self, message: str, may_pass: bool = False) -> None:
        super().__init__(message)
        self.may_pass = may_pass


class Stopped(Exception):
    """The process is shutting down."""


class HttpClient:
    """For one thread. It runs an async client, because only that can be held to a total time or be interrupted."""

    def __init__(self, hosts: Sequence[str], stopping: threading.Event) -> None:
        self._hosts, self._stopping, self._runner = hosts, stopping, asyncio.Runner()
        self._client = httpx2.AsyncClient(headers=_HEADERS, verify=_tls(), trust_env=False, timeout=None)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._runner:
            self._runner.run(self._client.aclose())

    def download(self, url: str, file: IO[bytes], most_bytes: int, seconds: float) -> None:
        self._runner.run(self._within(seconds, self._download(url, file, most_bytes)))

    def post(self, url: str, body: bytes, headers: Mapping[str, str], seconds: float) -> None:
        """Only a 2xx status is a success. A redirect is not followed."""
        self._runner.run(self._within(seconds, self._post(url, body, headers)))

    async def _download(self, url: str, file: IO[bytes], most_bytes: int) -> None:
        too_large = CallFailed(f"The file is larger than the limit of {most_bytes // 2**20} MiB.")
        for _ in range(MAX_REDIRECTS + 1):
            async with self._open("GET", url) as response:
                if response.next_request:
                    url = str(response.next_request.url)
                    continue
                _check_status(response, response.status_code == httpx2.codes.OK)
                if int(response.headers.get("content-length", 0)) > most_bytes:
                    raise too_large
                async for chunk in response.aiter_bytes():
                    file.write(chunk)
                    if file.tell() > most_bytes:
                        raise too_large
                return
        raise CallFailed(f"It redirects more than {MAX_REDIRECTS} times.")

    async def _post(self, url: str, body: bytes, headers: Mapping[str, str]) -> None:
        async with self._open("POST", url, content=body, headers=headers) as response:
            _check_status(response, response.is_success)
            with suppress(httpx2.HTTPError):
                async for _ in response.aiter_raw():
                    if response.num_bytes_downloaded > _MOST_ANSWER_BYTES:
                        break

    def _open(self, method: str, url: str, **parts: Any) -> AbstractAsyncContextManager[httpx2.Response]:
        parsed = httpx2.URL(url)
        check_url(str(parsed), self._hosts)  # in the very form that is requested
        return self._client.stream(method, parsed, **parts)

    async def _within(self, seconds: float, work: Coroutine[None, None, None]) -> None:
        task = asyncio.create_task(work)
        try:
            async with asyncio.timeout(seconds):
                while not (await asyncio.wait([task], timeout=_STOP_CHECK_SECONDS))[0]:
                    if self._stopping.is_set():
                        raise Stopped
            task.result()
        except TimeoutError:
            raise CallFailed(f"The host took longer than the limit of {seconds:g} seconds.") from None
        except Error as error:
            raise CallFailed(str(error)) from None
        except httpx2.InvalidURL, UnicodeError:
            raise CallFailed("The URL, or one that it redirects to, is malformed.") from None
        except httpx2.HTTPError as error:
            raise CallFailed(f"The connection failed: {type(error).__name__}: {error!s:.200}", may_pass=True) from None
        finally:
            task.cancel()
            await asyncio.wait([task])


def _check_status(response: httpx2.Response, is_success: bool) -> None:
    if not is_success:
        status = response.status_code
        said = f"{status} {httpx2.codes.get_reason_phrase(status)}".strip()
        raise CallFailed(f"The host answered {said}.", may_pass=status in _PASSING_STATUSES)


@cache
def _tls() -> ssl.SSLContext:
    """Loading the authorities is slow, so all clients share them. SSL_CERT_FILE names other ones."""
    return httpx2.create_ssl_context()
