"""Keys that expire, through Python, HTTP and the command line."""

import json
import time
from datetime import UTC, datetime, timedelta, timezone
from types import SimpleNamespace

import pytest

import regionseek
from regionseek.cli.main import main
from regionseek_core.catalog import keys
from tests.serving import ADMIN_KEY, serving


@pytest.fixture
def skip_ahead(monkeypatch):
    return lambda seconds: monkeypatch.setattr(keys, "time", SimpleNamespace(time=lambda: time.time() + seconds))


def seconds_left(expires_at):
    return (datetime.fromisoformat(expires_at) - datetime.now(UTC)).total_seconds()


def test_a_key_works_until_it_expires_and_then_says_so(guarded, skip_ahead):
    admin = guarded.client(key=ADMIN_KEY)
    key = admin.post("/v1/keys", json={"role": "ROLE_READ", "expiresIn": 600}).json()
    assert seconds_left(key["expiresAt"]) == pytest.approx(600, abs=30)
    for seconds, expired in [(0, False), (601, True)]:
        skip_ahead(seconds)
        response = guarded.client(key=key["secret"]).get("/v1/collections")
        assert response.status_code == (401 if expired else 200)
        assert [each["expired"] for each in admin.get("/v1/keys").json()["keys"] if each["id"] == key["id"]] == [
            expired
        ]
    assert f"expired at {key['expiresAt']}" in response.json()["message"]


def test_python_takes_a_duration_or_a_time_in_any_zone(guarded):
    soon = datetime.now(timezone(timedelta(hours=-7))) + timedelta(hours=1)
    local = soon.astimezone().replace(tzinfo=None)
    for expiry in [
        {"expires_in": 3600},
        {"expires_in": timedelta(hours=1)},
        {"expires_at": soon},
        {"expires_at": local},
    ]:
        expires_at = guarded.store.create_key("read", **expiry).expires_at
        assert expires_at.endswith("Z") and seconds_left(expires_at) == pytest.approx(3600, abs=30)


@pytest.mark.parametrize(
    "expiry",
    [{"expires_in": bad} for bad in (0, -1, 1e300, float("nan"), float("inf"), "soon")]
    + [{"expires_at": bad} for bad in ("", "2999-01-01T00:00", "2001-01-01T00:00Z", "9999-12-31T23:59-05:00", 5)]
    + [{"expires_in": 5, "expires_at": "2999-01-01T00:00Z"}],
    ids=str,
)
def test_an_expiry_that_is_past_or_unclear_is_refused(guarded, expiry):
    with pytest.raises(regionseek.InvalidArgument, match="expire"):
        guarded.store.create_key("read", **expiry)


def test_expiry_neither_locks_the_owner_out_nor_lets_everybody_in(tmp_path, skip_ahead):
    with serving(tmp_path) as server:
        first = server.client().post("/v1/keys", json={"role": "ROLE_ADMIN", "expiresIn": 60})
        assert "never expires" in first.json()["message"]
        server.store.create_key("admin", expires_in=60)
        skip_ahead(100 * 86_400)
        assert server.client().get("/v1/collections").status_code == 401


def test_an_expired_key_frees_its_id_prefix_and_in_the_end_is_removed(tmp_path, skip_ahead):
    with regionseek.open(tmp_path, workers=0) as store:
        store.create_key("write", "old", ["shop"], {"tenant": "a"}, id_prefix="x/", expires_in=60)
        skip_ahead(61)
        store.create_key("write", "new", ["shop"], {"tenant": "b"}, id_prefix="x/")
        assert {key.name for key in store.list_keys()} == {"old", "new"}
        skip_ahead(31 * 86_400)
        store.create_key("read", "last")
        assert {key.name for key in store.list_keys()} == {"new", "last"}


def test_the_command_line_sets_and_shows_an_expiry(tmp_path, capsys):
    def run(*arguments):
        assert main(["key", *arguments, "--store", str(tmp_path), "--json"]) == 0
        return json.loads(capsys.readouterr().out)

    assert seconds_left(run("create", "read", "--expires-in", "2d")["expires_at"]) == pytest.approx(172_800, abs=30)
    run("create", "read", "--expires-at", "2999-01-31T18:00+01:00")
    assert ("2999-01-31T17:00:00.000Z", False) in [(key["expires_at"], key["expired"]) for key in run("list")]
