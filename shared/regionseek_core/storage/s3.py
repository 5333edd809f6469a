"""MinIO or any S3: blobs in one bucket, and users' images in others."""

import io
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import urllib3
from minio import Minio
from minio.credentials.providers import IamAwsProvider
from minio.error import MinioException, S3Error

from regionseek_core.errors import NotFound, PermissionDenied, Unavailable
from regionseek_core.storage.blobs import Listed, key_of

_EVENTS = ("s3:ObjectCreated:*", "s3:ObjectRemoved:*")


class StoredObject(NamedTuple):
    key: str
    fingerprint: str
    size: int
    modified: float


class S3:
    def __init__(self, endpoint: str, access_key: str, secret_key: str, region: str) -> None:
        """Without an access key, the credentials are those of the machine's or pod's AWS role."""
        address = urlsplit(endpoint)
        retries = urllib3.Retry(2, backoff_factor=0.1, status_forcelist=[500, 502, 503, 504])
        pool = urllib3.PoolManager(maxsize=32, timeout=urllib3.Timeout(connect=2, read=20), retries=retries)
        self._client = Minio(
            address.netloc,
            access_key or None,
            secret_key or None,
            secure=address.scheme == "https",
            region=region or None,
            http_client=pool,
            credentials=None if access_key else IamAwsProvider(),
        )

    def ensure_bucket(self, bucket: str) -> None:
        with _failing(bucket):
            if not self._client.bucket_exists(bucket):
                self._client.make_bucket(bucket)

    def put(self, bucket: str, key: str, data: bytes) -> None:
        with _failing(bucket):
            self._client.put_object(bucket, key, io.BytesIO(data), len(data))

    def get(self, bucket: str, key: str, most: int | None = None) -> bytes:
        """The object, or its first `most` bytes."""
        with _failing(f"{bucket}/{key}"):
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
        with suppress(NotFound), _failing(f"{bucket}/{key}"):
            return _described(self._client.stat_object(bucket, key))
        return None

    def objects(self, bucket: str, prefix: str) -> Iterator[StoredObject]:
        """In the order of their keys."""
        with _failing(bucket):
            yield from map(_described, self._client.list_objects(bucket, prefix, recursive=True))

    def changed_keys(self, bucket: str, prefix: str) -> Iterator[str]:
        """MinIO's notifications from now on; unlike in its queues, keys are not URL-encoded. Plain S3 raises."""
        with _failing(bucket), self._client.listen_bucket_notification(bucket, prefix, events=_EVENTS) as events:
            for event in events:
                yield from (record["s3"]["object"]["key"] for record in event["Records"])


class S3Blobs:
    def __init__(self, s3: S3, bucket: str, prefix: str) -> None:
        self._s3, self._bucket, self._prefix = s3, bucket, prefix

    def put(self, token: str, kind: str, data: bytes) -> None:
        try:
            self._s3.put(self._bucket, self._prefix + key_of(token, kind), data)
        except (NotFound, PermissionDenied) as error:
            raise Unavailable(str(error)) from error

    def get(self, token: str, kind: str) -> bytes:
        return self._s3.get(self._bucket, self._prefix + key_of(token, kind))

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
def _failing(what: str) -> Iterator[None]:
    try:
        yield
    except S3Error as error:
        if error.code in ("NoSuchKey", "NoSuchBucket"):
            raise NotFound(f"Object storage has no {what}.") from error
        kind = PermissionDenied if error.code == "AccessDenied" else Unavailable
        raise kind(f"Object storage refused {what}: {error.message}") from error
    except (MinioException, urllib3.exceptions.HTTPError, OSError) as error:
        raise Unavailable(f"Object storage did not answer: {error}") from error
