"""MinIO or any S3: blobs in one bucket, and users' images in others."""

import io
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from minio import Minio
from minio.helpers import check_bucket_name, check_object_name

from regionseek_core.errors import FailedPrecondition, InvalidArgument, NotFound, PermissionDenied, Unavailable
from regionseek_core.storage.blobs import Listed, key_of
from regionseek_core.storage.s3_transport import NO_NOTIFICATIONS, Pool, RoleCredentials, translating_errors

_EVENTS = ("s3:ObjectCreated:*", "s3:ObjectRemoved:*")


class StoredObject(NamedTuple):
    key: str
    fingerprint: str
    size: int
    modified: float


class S3:
    """Calls raise Unavailable when the storage or its credentials fail, and trying again may work.

    NotFound, PermissionDenied and FailedPrecondition concern one bucket or object alone.
    """

    def __init__(self, endpoint: str, access_key: str, secret_key: str, region: str) -> None:
        """Without an access key, the credentials are those of the machine's or pod's AWS role."""
        address = urlsplit(endpoint)
        try:
            if address.scheme not in ("http", "https") or not address.hostname:
                raise ValueError("write the endpoint as https://host or http://host:port")
            self._client = Minio(
                address.netloc,
                access_key or None,
                secret_key or None,
                secure=address.scheme == "https",
                region=region or None,
                http_client=Pool(),
                credentials=None if access_key else RoleCredentials(),
            )
        except ValueError as error:
            raise InvalidArgument(f"The REGIONSEEK_S3_ settings cannot be used: {error}.") from None

    def ensure_bucket(self, bucket: str) -> None:
        with _failing(bucket):
            if not self._client.bucket_exists(bucket):
                self._client.make_bucket(bucket)

    def put(self, bucket: str, key: str, data: bytes) -> None:
        with _failing(bucket):
            self._client.put_object(bucket, key, io.BytesIO(data), len(data))

    def get(self, bucket: str, key: str, most: int | None = None) -> bytes:
        """The object, or its first `most` bytes."""
        with _failing(bucket, key):
            response = self._client.get_object(bucket, key)
            try:
                return response.read(most)
            finally:
                response.close()
                response.release_conn()

    def remove(self, bucket: str, key: str) -> None:
        with _failing(bucket):
            self._client.remove_object(bucket, key)

    def find(self, bucket: str, key: str) -> StoredObject | None:
        try:
            with _failing(bucket, key):
                return _described(self._client.stat_object(bucket, key))
        except NotFound:
            return None
        except FailedPrecondition, PermissionDenied:  # an object that cannot be read is still listed
            first = next(self.objects(bucket, key), None)
            return first if first and first.key == key else None

    def objects(self, bucket: str, prefix: str) -> Iterator[StoredObject]:
        """In the order of their keys."""
        with _failing(bucket):
            yield from map(_described, self._client.list_objects(bucket, prefix, recursive=True))

    def changed_keys(self, bucket: str, prefix: str) -> Iterator[str]:
        """MinIO's notifications from now on, with keys that are not URL-encoded.

        Raises FailedPrecondition for other servers, such as AWS's, which cannot stream notifications.
        """
        with _failing(bucket):
            try:
                events = self._client.listen_bucket_notification(bucket, prefix, events=_EVENTS)
            except ValueError:  # minio knows AWS by its host name
                raise FailedPrecondition(NO_NOTIFICATIONS) from None
            with events:
                for event in events:
                    yield from (record["s3"]["object"]["key"] for record in event["Records"])


class S3Blobs:
    def __init__(self, s3: S3, bucket: str, prefix: str) -> None:
        self._s3, self._bucket, self._prefix = s3, bucket, prefix

    def put(self, token: str, kind: str, data: bytes) -> None:
        try:
            self._s3.put(self._bucket, self._prefix + key_of(token, kind), data)
        except (NotFound, PermissionDenied, FailedPrecondition) as error:
            raise Unavailable(str(error)) from error

    def get(self, token: str, kind: str) -> bytes:
        try:
            return self._s3.get(self._bucket, self._prefix + key_of(token, kind))
        except PermissionDenied as error:  # in this bucket, it is the fault of neither the image nor the caller
            raise Unavailable(str(error)) from error

    def remove(self, tokens: Collection[str]) -> None:
        for token in tokens:
            for found in list(self._s3.objects(self._bucket, self._prefix + key_of(token, ""))):
                self._s3.remove(self._bucket, found.key)

    def listing(self) -> Iterator[Listed]:
        for found in self._s3.objects(self._bucket, self._prefix):
            yield Listed.named(found.key.rpartition("/")[2], found.modified)


def _described(found: Any) -> StoredObject:
    return StoredObject(found.object_name, f"{found.size}:{found.etag}", found.size, found.last_modified.timestamp())


@contextmanager
def _failing(bucket: str, key: str | None = None) -> Iterator[None]:
    """Checks the names first, since minio raises the same ValueError for a bad name as for a bad reply."""
    try:
        check_bucket_name(bucket, s3_check=True)
    except ValueError:
        raise InvalidArgument(f"{bucket[:80]!r} is no bucket name.") from None
    try:
        if key is not None:
            check_object_name(key)
    except ValueError:
        raise FailedPrecondition(
            f"The key {key!r} cannot be put in a URL, since it is blank or has a . or .. segment. Rename the object."
        ) from None
    with translating_errors(bucket if key is None else f"{bucket}/{key}"):
        yield
