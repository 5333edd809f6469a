"""REGIONSEEK_CORS_ORIGINS, and the health probe."""

import pytest

from regionseek import InvalidArgument
from regionseek_services.settings import Settings
from tests.serving import ADMIN_KEY, serving

SHOP, OTHER = "https://shop.example", "https://other.example"


def outcomes(client, origin, **headers):
    """The status of a read, a preflight and a write, each with the origin that may see it."""
    headers["origin"] = origin
    asking = {"access-control-request-method": "POST", "access-control-request-headers": "authorization,content-type"}
    responses = [
        client.get("/v1/collections", headers=headers),
        client.options("/v1/collections/none/wait", headers=headers | asking),
        client.post("/v1/collections/none/wait", headers=headers),
    ]
    return [(each.status_code, each.headers.get("access-control-allow-origin")) for each in responses]


def test_without_keys_only_an_origin_that_is_named_gets_in(tmp_path):
    with serving(tmp_path, cors_origins=SHOP) as server:
        assert outcomes(server.client(), SHOP) == [(200, SHOP), (200, SHOP), (404, SHOP)]
        assert outcomes(server.client(), SHOP, host="rebound.example") == [(403, None)] * 3
        for origin in (OTHER, SHOP + ".other.example", "http://shop.example", "null"):
            assert outcomes(server.client(), origin) == [(200, None), (403, None), (403, None)]


def test_a_star_admits_every_origin_only_once_there_are_keys(tmp_path):
    with serving(tmp_path, cors_origins="*") as server:
        for origin in (OTHER, "*", "null"):
            assert outcomes(server.client(), origin) == [(403, None)] * 3
        assert outcomes(server.client(), server.url)[0][0] == 200
        key = server.store.create_key("admin").secret
        assert outcomes(server.client(key=key), OTHER) == [(200, "*"), (200, "*"), (404, "*")]
        assert outcomes(server.client(), OTHER) == [(401, "*"), (200, "*"), (401, "*")]


def test_by_default_no_other_origin_can_read_an_answer(guarded):
    assert [allowed for _, allowed in outcomes(guarded.client(key=ADMIN_KEY), SHOP)] == [None] * 3


def test_origins_are_written_as_browsers_send_them():
    given = "HTTPS://Shop.Example:443/, http://localhost:3000,http://[::1]:80, capacitor://localhost"
    expected = [SHOP, "http://localhost:3000", "http://[::1]", "capacitor://localhost"]
    assert Settings.load(cors_origins=given).cors_origins == expected


@pytest.mark.parametrize(
    ("name", "value"),
    [("cors_origins", bad) for bad in ("shop.example", "null", "https://*.example", SHOP + "/cart", "https://a@b")]
    + [("public_url", bad) for bad in ("pictures.example", "ftp://example", SHOP + "/?a=1", SHOP + "; script-src *")],
)
def test_an_address_that_could_never_work_is_refused_by_its_settings_name(name, value):
    with pytest.raises(InvalidArgument, match=f"REGIONSEEK_{name.upper()}.*such as"):
        Settings.load(**{name: value})


def test_the_health_probe_needs_no_key(guarded):
    assert guarded.client().get("/healthz", headers={"host": "10.0.0.1:7401"}).json() == {"status": "ok"}
