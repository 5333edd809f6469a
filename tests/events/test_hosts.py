"""The list's rules, as a pure function. Nothing here sends anything."""

import httpx2
import pytest
from hypothesis import given
from hypothesis import strategies as st

from regionseek import InvalidArgument, PermissionDenied
from regionseek_core.hosts import check_url
from regionseek_services.settings import Settings

LISTED = ["cdn.example", "*.media.example", "hooks.example:8443", "tls.example:443", "[2001:db8::1]", "bücher.example"]


@pytest.mark.parametrize(
    "url",
    [
        "https://cdn.example/a b.jpg?token=x@y",
        "HTTP://CDN.Example.:8080",
        "https://a.b.media.example/",
        "https://hooks.example:8443/",
        "https://tls.example/",
        "http://[2001:db8::1]:81/",
        "https://xn--bcher-kva.example/",
    ],
)
def test_a_listed_host_is_allowed(url):
    check_url(url, LISTED)
    with pytest.raises(PermissionDenied):
        check_url(url, Settings().fetch_hosts)


@pytest.mark.parametrize(
    "host",
    ["cdn.example.other.example", "a.cdn.example", "media.example", "xmedia.example", "hooks.example", "tls.example"],
)
def test_a_similar_host_or_another_port_is_not(host):
    with pytest.raises(PermissionDenied, match="REGIONSEEK_FETCH_HOSTS"):
        check_url(f"http://{host}/cdn.example", LISTED)


@pytest.mark.parametrize(
    "url",
    [
        "",
        "cdn.example/a.jpg",
        "ftp://cdn.example/a.jpg",
        "https://cdn.example@other.example/",
        "https://other.example\\.media.example/",
        "https://cdn.example:99999/",
        "https://cdn.\nexample/",
        "https://cdn.example/" + "a" * 9_000,
    ],
    ids=lambda url: url[:40],
)
def test_a_malformed_url_is_invalid(url):
    with pytest.raises(InvalidArgument):
        check_url(url, LISTED)


@given(st.lists(st.sampled_from(["cdn.example", "other.example", *"@:/\\?#.[]% 。", "80"]), max_size=5))
def test_the_client_reads_the_same_host_from_any_allowed_url(pieces):
    url = "http://" + "".join(pieces)
    try:
        check_url(url, ["cdn.example"])
    except InvalidArgument, PermissionDenied:
        return
    assert httpx2.URL(url).host.rstrip(".") == "cdn.example"


@pytest.mark.parametrize("entry", ["*", "*.", "https://cdn.example", "cdn.example/a", "*.2.1", "a.*.example"])
def test_a_malformed_entry_is_refused_at_start(entry):
    with pytest.raises(InvalidArgument, match="REGIONSEEK_FETCH_HOSTS"):
        Settings.load(fetch_hosts=entry)
