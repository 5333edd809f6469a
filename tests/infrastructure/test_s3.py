import os

import pytest
import urllib3

import regionseek
from regionseek import FailedPrecondition, InvalidArgument, NotFound, PermissionDenied, Unavailable
from regionseek_core.storage.s3 import S3, S3Blobs
from tests.infrastructure.s3_mock import S3Mock
from tests.pictures import picture
from tests.waiting import eventually


@pytest.fixture
def mock(monkeypatch):
    """Role credentials come from the mock too, never from a cloud's metadata address."""
    with S3Mock() as server:
        for name in [name for name in os.environ if name.startswith("AWS_")]:
            monkeypatch.delenv(name)
        monkeypatch.setenv("AWS_CONTAINER_CREDENTIALS_FULL_URI", f"{server.endpoint}/credentials?Token=private")
        yield server
        server.shutdown()


@pytest.fixture
def s3(mock):
    return S3(mock.endpoint, "", "", "eu-west-1")


@pytest.mark.parametrize(
    ("status", "code", "raised"),
    [
        (403, "InvalidObjectState", FailedPrecondition),
        (400, "InvalidRequest", FailedPrecondition),  # encrypted with a customer's key
        (400, "KMS.DisabledException", FailedPrecondition),
        (405, "MethodNotAllowed", FailedPrecondition),
        (451, "UnavailableForLegalReasons", FailedPrecondition),
        (403, "AccessDenied", PermissionDenied),
        (404, "NoSuchKey", NotFound),
        (400, "ExpiredToken", Unavailable),
        (400, "KMS.ThrottlingException", Unavailable),
        (400, "RequestTimeout", Unavailable),
        (403, "InvalidAccessKeyId", Unavailable),
        (403, "RequestTimeTooSkewed", Unavailable),
        (403, "SignatureDoesNotMatch", Unavailable),
        (429, "TooManyRequests", Unavailable),
        (503, "SlowDown", Unavailable),
    ],
)
def test_an_objects_fault_is_told_from_an_outage(mock, s3, status, code, raised):
    mock.refusals["a.png"] = status, code
    with pytest.raises(raised):
        s3.get("photos", "a.png")


def test_a_refusal_in_the_stores_own_bucket_is_an_outage(mock, s3):
    mock.refusals["ab/abc.original"] = 403, "AccessDenied"
    with pytest.raises(Unavailable):
        S3Blobs(s3, "own", "").get("abc", "original")


@pytest.mark.parametrize("answer", [(404, ""), (429, ""), (500, ""), (200, "<html>"), (200, "{}"), (200, "[]")])
def test_a_failure_of_role_credentials_is_an_outage_and_quotes_no_token(mock, s3, answer):
    mock.objects["a.png"], working, mock.credentials = b"data", mock.credentials, answer
    for attempt in (lambda: s3.get("photos", "a.png"), lambda: next(s3.changed_keys("photos", ""))):
        with pytest.raises(Unavailable, match="role's credentials") as raised:
            attempt()
        assert "private" not in str(raised.value)
    mock.credentials = working
    assert s3.get("photos", "a.png") == b"data"


def test_a_server_without_notifications_is_asked_once(mock, s3):
    with pytest.raises(FailedPrecondition, match="notifications"):
        next(s3.changed_keys("photos", ""))
    assert sum("events=" in path for path in mock.requests) == 1


@pytest.mark.parametrize("host", ["s3.amazonaws.com", "s3.eu-west-1.amazonaws.com", "s3.cn-north-1.amazonaws.com.cn"])
def test_aws_is_not_asked_for_notifications(host, monkeypatch):
    monkeypatch.setattr(urllib3.PoolManager, "urlopen", lambda *_, **__: pytest.fail("It tried to send a request."))
    with pytest.raises(FailedPrecondition, match="notifications"):
        next(S3(f"https://{host}", "key", "secret", "").changed_keys("photos", ""))


@pytest.mark.parametrize(("endpoint", "region"), [("minio:9000", ""), ("http://a:port", ""), ("http://a", "no such!")])
def test_bad_settings_are_named(endpoint, region):
    with pytest.raises(InvalidArgument, match="REGIONSEEK_S3_"):
        S3(endpoint, "key", "secret", region)


def test_unreadable_objects_fail_alone_and_their_removal_is_still_seen(mock, tmp_path):
    bad = ["a/../up.png", "a/./here.png", "archived.png", "encrypted.png", "forbidden.png", "not-gzip.png"]
    mock.objects = {key: picture() for key in [*bad, "good.png"]}
    mock.refusals = {
        "archived.png": (403, "InvalidObjectState"),
        "encrypted.png": (400, "InvalidRequest"),
        "forbidden.png": (403, "AccessDenied"),
    }
    mock.headers["not-gzip.png"] = {"Content-Encoding": "gzip"}
    settings = {"s3_endpoint": mock.endpoint, "s3_region": "eu-west-1", "source_seconds": 0.2, "workers": 1}
    with regionseek.open(tmp_path, **settings) as store:
        photos = store.create_collection("photos", "classic-firm")
        photos.add_source("photos")
        eventually(lambda: (photos.count(), photos.count("failed")) == (1, len(bad)))
        assert "archived" in photos.get("archived.png").error
        assert "Rename" in photos.get("a/./here.png").error

        mock.objects = {key: picture(1, size=(80, 50)) for key in [*bad[1:], "good.png"]}
        eventually(lambda: photos.get("good.png").width == 80 and photos.count("failed") == len(bad) - 1)
