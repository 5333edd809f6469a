"""What minio's client runs on: its connections, its role credentials, and the meaning of its errors."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from http import HTTPStatus
from typing import Any
from urllib.parse import parse_qs, urlsplit
from xml.etree.ElementTree import ParseError

import urllib3
from minio.credentials.credentials import Credentials
from minio.credentials.providers import IamAwsProvider
from minio.error import MinioException, S3Error

from regionseek_core.errors import Error, FailedPrecondition, NotFound, PermissionDenied, Unavailable

NO_NOTIFICATIONS = "This object storage does not stream notifications."
# S3 answers these with a 4xx status, though they concern every request or pass by themselves.
_PASSING_CODES = re.compile(
    "AccessKey|Authorization|Signature|Token|InvalidSecurity|RequestTime|RequestExpired|AccountProblem|NotSignedUp"
    "|Throttl|SlowDown|LimitExceeded|Internal|Unavailable$|Timeout|BadDigest|IncompleteBody|SHA256Mismatch"
)
_PASSING_STATUSES = (
    HTTPStatus.TEMPORARY_REDIRECT,
    HTTPStatus.UNAUTHORIZED,
    HTTPStatus.REQUEST_TIMEOUT,
    HTTPStatus.CONFLICT,
    HTTPStatus.TOO_MANY_REQUESTS,
)


class Pool(urllib3.PoolManager):
    def __init__(self) -> None:
        retries = urllib3.Retry(2, backoff_factor=0.1, status_forcelist=[500, 502, 503, 504])
        super().__init__(maxsize=32, timeout=urllib3.Timeout(connect=2, read=20), retries=retries)

    def urlopen(self, method: str, url: str, redirect: bool = True, **options: Any) -> Any:  # type: ignore[override]
        response = super().urlopen(method, url, redirect, **options)
        # Other servers take a request for notifications for a listing, and minio would repeat it without a pause.
        listening = response.status == HTTPStatus.OK and "events" in parse_qs(urlsplit(url).query)
        if listening and "event-stream" not in response.headers.get("content-type", ""):
            response.close()
            response.release_conn()
            raise FailedPrecondition(NO_NOTIFICATIONS)
        return response


class RoleCredentials(IamAwsProvider):
    """The credentials of the machine's or pod's AWS role. minio alone would wait for them without a time limit."""

    def __init__(self) -> None:
        super().__init__(http_client=Pool())

    def retrieve(self) -> Credentials:
        try:
            return super().retrieve()
        except Exception as error:  # minio passes on whatever its parsers raise
            cause = re.sub(r"\?\S+", "", str(error))  # a URL's query holds the pod's identity token
            raise Unavailable(f"The AWS role's credentials could not be fetched: {cause}") from None


@contextmanager
def translating_errors(what: str) -> Iterator[None]:
    try:
        yield
    except Error:
        raise
    except S3Error as error:
        raise _refusal(error, what) from error
    except urllib3.exceptions.DecodeError as error:
        raise FailedPrecondition(f"{what} does not match the Content-Encoding that it is stored with.") from error
    except (MinioException, urllib3.exceptions.HTTPError, OSError, ValueError, ParseError) as error:
        raise Unavailable(f"Object storage did not answer: {error}") from error


def _refusal(error: S3Error, what: str) -> Error:
    code, status = error.code or "", error.response.status
    if code in ("NoSuchKey", "NoSuchBucket"):
        return NotFound(f"Object storage has no {what}.")
    if code == "InvalidObjectState":
        return FailedPrecondition(f"{what} is archived. Restore it, and then retry the image.")
    message = f"Object storage refused {what} ({code}): {error.message}"
    if code == "AccessDenied":
        return PermissionDenied(message)
    passing = status >= HTTPStatus.INTERNAL_SERVER_ERROR or status in _PASSING_STATUSES or _PASSING_CODES.search(code)
    return Unavailable(message) if passing else FailedPrecondition(message)
