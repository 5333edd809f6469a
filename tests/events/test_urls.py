import base64
import gzip
import json
import time

import pytest

import regionseek
from regionseek.cli.main import main
from regionseek_services.workers import fetching
from tests.events.feeds import add, summary
from tests.events.sites import redirect, running_site
from tests.pictures import picture
from tests.waiting import eventually


def test_an_image_is_fetched_once_on_every_interface(served, api, site):
    url = site.page("/once.png?token=t", picture(size=(70, 48)))
    default = served.add(url=site.page("/moved", redirect("/once.png?token=t")), metadata={"n": 1}).id
    served.add_many([{"url": url, "id": "many"}])
    assert api.put("/image", params={"id": "put", "url": url}).ok
    assert api.post("/images", json={"images": [{"id": "post", "url": url}]}).ok
    served.wait()
    served.reindex("classic-drm")
    served.wait()
    assert {image.id: image.width for image in served.list()} == dict.fromkeys([default, "many", "put", "post"], 70)
    assert served.get(default).metadata == {"n": 1}
    assert len(site.asked("/once.png?token=t")) == 4


def test_the_command_fetches_a_url(site, tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("REGIONSEEK_FETCH_HOSTS", site.host)
    url = site.page("/command.png", picture())
    for expected in ("added", "unchanged"):
        assert main(["add", url, "--store", str(tmp_path), "--profile", "classic-firm", "--json"]) == 0
        assert json.loads(capsys.readouterr().out)[expected] == 1


def test_each_limit_fails_its_image_with_the_cause_and_without_the_url(served, site, monkeypatch):
    monkeypatch.setattr(fetching, "MAX_IMAGE_BYTES", 2**20)

    def drip(handler):
        handler.answer(200)
        while not site.closing.wait(0.1):
            handler.wfile.write(b"x")

    with running_site() as unlisted:
        answers = {
            "404 Not Found": 404,
            "redirects more than 5": lambda handler: handler.answer(302, location=handler.path),
            "REGIONSEEK_FETCH_HOSTS": redirect(unlisted.page("/a.png", picture())),
            "must start with http": redirect(f"ftp://{unlisted.host}/a.png"),
            "limit of 2 seconds": drip,
            "larger than": bytes(2**20 + 1),
            "limit of 1 MiB": lambda handler: handler.answer(200, content_length=2**40),
            "file is larger": lambda handler: handler.answer(200, gzip.compress(bytes(2**24)), content_encoding="gzip"),
        }
        for number, (cause, answer) in enumerate(answers.items()):
            served.add(url=site.page(f"/{number}?secret", answer), id=cause)
        failures = served.wait().failures
        assert unlisted.requests == []
    assert {image.id for image in failures if image.id in image.error and "secret" not in image.error} == set(answers)
    assert sorted(summary(served.events())) == [("image.failed", cause) for cause in sorted(answers)]
    site.page("/0?secret", picture())
    served.retry("404 Not Found")
    assert served.wait().ready == 1


def test_a_busy_host_is_asked_again(served, site):
    answers = iter([(503,), (200, picture())])
    served.add(url=site.page("/busy", lambda handler: handler.answer(*next(answers))))
    assert served.wait().ready == 1


def test_a_silent_host_holds_up_no_other_add_nor_closing_and_its_images_outlive_a_restart(site, tmp_path):
    settings = {"fetch_hosts": site.host, "workers": 1, "fetch_seconds": 300}
    with regionseek.open(tmp_path, **settings) as store:
        slow, other = (store.create_collection(name, "classic-firm") for name in ("slow", "other"))
        slow.add_many({"url": site.page("/silent", site.hang), "id": str(number)} for number in range(40))
        eventually(lambda: site.asked("/silent"))
        slow.add(picture(), "0")
        other.add(url=site.page("/quick", picture()))
        add(other, "upload")
        eventually(lambda: slow.count() == 1)
        began = time.monotonic()
    assert time.monotonic() - began < 10
    site.page("/silent", picture(size=(70, 48)))
    with regionseek.open(tmp_path, **settings) as store:
        slow = store.get_collection("slow")
        assert (slow.wait(timeout=60).ready, slow.get("0").width) == (40, 64)


def test_a_url_in_place_of_the_bytes_is_refused(served, api, site):
    url = site.page("/never.png", picture())
    for image in (url, url.encode()):
        with pytest.raises(regionseek.InvalidArgument, match="as url"):
            served.add(image)
    for data in (url, "data:image/png;base64,AAAA", "pictures/a.png", base64.b64encode(url.encode()).decode()):
        assert "as url" in api.post("/images", json={"images": [{"id": "a", "data": data}]}).text
    assert api.put("/image", params={"id": "a", "url": url}, data=picture()).status_code == 400
    assert served.wait() == regionseek.WaitReport(0, 0, 0, [])
