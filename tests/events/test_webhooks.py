import json
import time

import pytest

import regionseek
from regionseek.cli.main import main
from regionseek_core.catalog.database import Database
from regionseek_services.runtime import monitor
from regionseek_services.webhooks.sending import backoff
from tests.events.feeds import add, record_match
from tests.events.sites import redirect
from tests.pictures import fill
from tests.waiting import eventually


def test_events_arrive_signed_and_in_order_after_failures(served, site):
    add(served, "earlier")
    cursor, webhook = served.latest_cursor(), served.create_webhook(site.page("/flaky", 500))
    fill(served, 5).delete("2")
    [failing] = eventually(lambda: [each for each in served.status().webhooks if each.failures])
    assert ("500" in failing.error, failing.lag_seconds > 0, failing.secret) == (True, True, "")
    site.page("/flaky", 204)
    eventually(lambda: not served.list_webhooks()[0].lag_seconds)
    cursors = [each["data"]["cursor"] for each in site.deliveries("/flaky", webhook.secret)]
    expected = [event.cursor for event in served.events(cursor)]
    assert cursors == expected[:1] * (len(cursors) - 6) + expected
    assert len({headers["webhook-id"] for headers, _ in site.asked("/flaky")}) == 6 < len(cursors)
    assert (served.list_webhooks()[0].failures, served.list_webhooks()[0].error) == (0, "")


def test_a_dead_receiver_holds_up_no_other_nor_closing_and_loses_nothing(site, tmp_path):
    with regionseek.open(tmp_path, fetch_hosts=site.host) as store:
        photos = store.create_collection("photos", "classic-firm")
        dead = photos.create_webhook(site.page("/dead", site.hang), "image.ready")
        photos.create_webhook(site.page("/moved-hook", redirect("/alive")))
        alive = photos.create_webhook(site.page("/alive", 200), ["search.matched"], search="logo")
        add(photos, "a")
        for search in ("other", "logo"):
            record_match(tmp_path, "a", search)
        [delivery] = eventually(lambda: site.asked("/dead") and site.deliveries("/alive", alive.secret), 10)
        catalog = Database.in_file(tmp_path / "catalog.sqlite3")
        eventually(lambda: monitor.catalog_readings(catalog)["failing_webhooks"][1] == 1)
        assert monitor.catalog_readings(catalog)["webhook_lag_seconds"][1] > 0
        catalog.close()
        began = time.monotonic()
    assert time.monotonic() - began < 10
    data = delivery["data"]
    assert (delivery["type"], data["collection"], data["imageId"]) == ("search.matched", "photos", "a")
    assert (data["search"], data["confidence"], data["box"]["right"]) == ("logo", 0.75, 0.5)
    site.page("/dead", 200)
    with regionseek.open(tmp_path, fetch_hosts=site.host):
        eventually(lambda: len(site.deliveries("/dead", dead.secret)) == 2, 10)


def test_a_host_that_leaves_the_list_is_no_longer_called(site, tmp_path):
    with regionseek.open(tmp_path, fetch_hosts=site.host, workers=0) as store:
        photos = store.create_collection("photos", "classic-firm")
        photos.create_webhook(site.page("/delisted", 200))
        photos.add(url=site.page("/delisted", 200), id="a")
    with regionseek.open(tmp_path, event_seconds=2, purge_seconds=1) as store:
        photos = store.get_collection("photos")
        assert "REGIONSEEK_FETCH_HOSTS" in photos.wait().failures[0].error
        assert "REGIONSEEK_FETCH_HOSTS" in eventually(lambda: photos.list_webhooks()[0].error)
        assert eventually(lambda: photos.list_webhooks()[0].missed) == 1
    assert site.asked("/delisted") == []


def test_only_an_admin_manages_webhooks_and_a_deleted_one_falls_silent(server, served, api, site):
    url, cursor = site.page("/managed", 200), served.latest_cursor()
    with server.client(served.name, server.store.create_key("write").secret) as writer:
        assert writer.post("/webhooks", json={"url": url}).status_code == writer.get("/webhooks").status_code == 403
    add(served, "past")
    created = api.post("/webhooks", json={"url": url, "after": cursor}).json()
    eventually(lambda: site.deliveries("/managed", created["secret"]))
    assert api.delete(f"/webhooks/{created['id']}").ok
    with pytest.raises(regionseek.NotFound):
        served.delete_webhook(created["id"])
    served.create_webhook(site.page("/witness", 200))
    add(served, "new")
    eventually(lambda: site.asked("/witness"))
    assert len(site.asked("/managed")) == 1


def test_the_commands(site, tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("REGIONSEEK_FETCH_HOSTS", site.host)
    with regionseek.open(tmp_path) as store:
        fill(store.create_collection("photos", "classic-firm"), 2).delete("1")

    def run(*arguments):
        assert main([*arguments, "--store", str(tmp_path)]) == 0
        return capsys.readouterr().out

    first, _, last = map(json.loads, run("events", "--json").splitlines())
    followed = run("events", "--after", first["cursor"], "--type", "image.deleted", "--follow", "--limit", "1").split()
    assert (followed[0], *followed[-2:]) == (last["cursor"], "image.deleted", "1")
    created = json.loads(run("webhook", "create", site.page("/command", 200), "--json"))
    assert f"{created['id']} up to date" in run("status")
    assert created["secret"] not in run("webhook", "list") + run("status", "--json")
    run("webhook", "delete", created["id"])
    assert json.loads(run("webhook", "list", "--json")) == []


def test_pauses_double_up_to_five_minutes():
    for failures, longest in ((1, 1), (2, 2), (5, 16), (10**6, 300)):
        assert 0.75 * longest <= backoff(failures) <= longest
