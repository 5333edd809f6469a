import random
import threading
from datetime import date
from io import BytesIO

import pytest
from PIL import Image

import regionseek
from regionseek_core import v1
from tests.pictures import fill, ids, picture
from tests.waiting import eventually


def test_an_added_image_becomes_ready_with_its_regions_and_pictures(photos):
    metadata = {
        "brand": "acme",
        "year": 2024,
        "price": 1.5,
        "tags": ["a", "b"],
        "sold": False,
        "size": {"w": 2},
        "x": None,
    }
    assert photos.add(picture(size=(90, 60)), "sku-1", metadata).outcome == "applied"
    assert photos.wait(timeout=60) == regionseek.WaitReport(ready=1, pending=0, failed=0, failures=[])
    image = photos.get("sku-1")
    assert (image.state, image.error, image.metadata, image.width, image.height) == ("ready", None, metadata, 90, 60)
    assert isinstance(image.metadata["year"], int)
    assert sum(region.area for region in image.regions) == pytest.approx(1, abs=0.05)
    assert Image.open(BytesIO(photos.preview("sku-1"))).size == (90, 60)
    alpha = Image.open(BytesIO(photos.mask("sku-1", 0))).getchannel("A")
    assert 1 - alpha.histogram()[0] / (alpha.width * alpha.height) == pytest.approx(image.regions[0].area, abs=0.02)


def test_files_without_ids_never_replace_each_other(photos, tmp_path):
    for folder in "ab":
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "photo.png").write_bytes(picture(ord(folder)))
        photos.add(tmp_path / folder / "photo.png")
        (tmp_path / folder / "photo.png").unlink()
    assert photos.wait(timeout=60).ready == 2


@pytest.mark.parametrize(
    ("data", "cause"), [(b"", "empty"), (b"hello", "not an image"), (picture(kind="JPEG")[:700], "truncated")]
)
def test_an_unreadable_file_fails_alone_with_its_cause(photos, data, cause):
    photos.add_many(
        [{"image": picture(1), "id": "before"}, {"image": data, "id": "bad"}, {"image": picture(2), "id": "after"}]
    )
    report = photos.wait(timeout=60)
    assert (report.ready, ids(report.failures), photos.count("failed")) == (2, ["bad"], 1)
    assert cause in photos.get("bad").error
    with pytest.raises(regionseek.FailedPrecondition, match=cause):
        photos.search(image_id="bad")
    assert photos.retry() == 1
    assert photos.wait(timeout=60).failed == 1


def test_the_same_id_replaces(photos):
    photos.add(picture(1, size=(50, 50)), "a", {"old": 1})
    photos.wait(timeout=60)
    photos.add(picture(2, size=(70, 40)), "a", {"new": 1})
    assert [(hit.width, hit.metadata) for hit in photos.search(picture())] in ([(50, {"old": 1})], [(70, {"new": 1})])
    photos.wait(timeout=60)
    assert [(hit.id, hit.width, hit.metadata) for hit in photos.search(picture())] == [("a", 70, {"new": 1})]


def test_a_failed_replacement_leaves_the_old_picture_under_its_own_metadata(photos):
    fill(photos, 1).add(b"broken", "0", {"note": "new"})
    assert ids(photos.wait(timeout=60).failures) == ["0"]
    assert [(hit.id, hit.metadata) for hit in photos.search(picture(0))] == [("0", {"n": 0})]
    assert photos.preview("0")


def test_the_last_of_many_quick_replacements_wins(photos):
    photos.add_many({"image": picture(size=(40 + n, 40)), "id": "a"} for n in range(20))
    assert photos.wait(timeout=60).ready == 1
    assert photos.get("a").width == 59


def test_add_many_gives_a_result_for_each_item_in_order(photos, tmp_path):
    items = [
        regionseek.NewImage(picture(), "fine"),
        regionseek.NewImage(tmp_path / "missing.jpg", "missing"),
        regionseek.NewImage(picture(), "line\nbreak"),
        regionseek.NewImage(picture(), "dated", {"day": date(2024, 1, 1)}),
        {"picture": picture()},
        picture(3),
    ]
    results = photos.add_many(iter(items))
    assert [result.outcome for result in results] == ["applied", *["refused"] * 4, "applied"]
    assert [result.id for result in results[:4]] == ["fine", "missing", "line\nbreak", "dated"]
    assert "ISO 8601" in str(results[3].error)
    assert photos.wait(timeout=60).ready == 2


def test_a_slow_stream_is_not_held_back(photos):
    def stream():
        yield {"image": picture(), "id": "first"}
        eventually(lambda: photos.count() == 1)

    assert len(photos.add_many(stream())) == 1


def test_what_a_broken_stream_gave_is_kept(photos):
    def stream():
        yield from (picture(n) for n in range(5))
        raise RuntimeError("the source broke")

    with pytest.raises(RuntimeError, match="source broke"):
        photos.add_many(stream())
    assert photos.wait(timeout=60).ready == 5


def test_batches_can_be_streamed(store, photos):
    batches = (
        v1.AddImagesRequest(collection=photos.name, images=[v1.NewImage(id=str(n), data=picture(n))]) for n in range(3)
    )
    assert [answer.results[0].id for answer in store.stub.StreamImages(batches)] == ["0", "1", "2"]
    assert photos.wait(timeout=60).ready == 3


def test_an_upload_may_exceed_four_mebibytes(photos):
    output = BytesIO()
    Image.frombytes("RGB", (1500, 1200), random.Random(0).randbytes(1500 * 1200 * 3)).save(output, "BMP")
    photos.add(output.getvalue(), "large")
    photos.wait(timeout=60)
    assert [(hit.id, hit.width) for hit in photos.search(output.getvalue())] == [("large", 1500)]


def test_metadata_changes_are_obeyed_at_once(photos):
    fill(photos, 3, metadata=lambda n: {"year": 2020, "brand": "acme"}).search(picture())
    assert photos.update_metadata("1", set={"year": 2025}, remove=["brand"])
    assert [(hit.id, hit.metadata) for hit in photos.search(picture(), where={"year": 2025})] == [("1", {"year": 2025})]
    assert sorted(ids(photos.search(picture(), where={"brand": "acme"}))) == ["0", "2"]


def test_a_deleted_image_is_gone_at_once_and_may_come_back(photos):
    fill(photos, 3).search(picture())
    assert photos.delete("1") == 1
    assert (sorted(ids(photos.search(picture(1)))), ids(photos.list()), photos.count()) == (["0", "2"], ["0", "2"], 2)
    for call in (photos.get, photos.delete, photos.preview, photos.update_metadata):
        with pytest.raises(regionseek.NotFound, match="no image '1'"):
            call("1")
    assert fill(photos, 1, start=1).search(picture(1))[0].id == "1"


def test_an_unknown_id_among_several_deletes_nothing(photos):
    with pytest.raises(regionseek.NotFound):
        fill(photos, 2).delete(["0", "typo"])
    assert photos.delete(["0", "typo"], missing_ok=True) == 1


def test_images_are_deleted_by_a_filter_but_never_by_an_empty_one(photos):
    fill(photos, 6).add(b"broken", "bad", {"n": 9})
    assert photos.delete(where={"n": {"$gte": 2}}) == 5
    with pytest.raises(regionseek.InvalidArgument):
        photos.delete(where={})
    assert photos.wait(timeout=60) == regionseek.WaitReport(2, 0, 0, [])


def test_an_older_version_is_ignored(photos):
    photos.add(picture(), "a", {"v": 5}, version=5)
    assert photos.add(picture(), "a", {"v": 4}, version=4).outcome == "ignored"
    assert not photos.update_metadata("a", {"v": 3}, version=3)
    assert photos.delete("a", version=2) == 0
    photos.update_metadata("a", {"free": True})
    assert (photos.get("a").metadata, photos.get("a").version) == ({"v": 5, "free": True}, 5)


@pytest.mark.parametrize("added_before", [True, False])
def test_a_late_event_cannot_undo_a_takedown(photos, added_before):
    if added_before:
        photos.add(picture(), "a", version=1)
    photos.delete("a", version=7)
    assert [photos.add(picture(), "a", version=version).outcome for version in (6, 7)] == ["ignored"] * 2
    assert not photos.update_metadata("a", {"late": True}, version=6)
    assert photos.wait(timeout=60).ready == 0
    assert photos.add(picture(), "a", version=8).outcome == "applied"


def test_lists_come_in_pages(photos):
    fill(photos, 12)
    pages, token = [], None
    while not pages or token:
        page = photos.list(where={"n": {"$lt": 11}}, limit=4, page_token=token)
        pages.append(ids(page))
        token = page.next_page_token
    assert pages == [["0", "1", "10", "2"], ["3", "4", "5", "6"], ["7", "8", "9"]]


@pytest.mark.parametrize(
    "image_id", ["../x", "/etc/passwd", "a'; DROP TABLE images;--", "写真 ١.jpg", "%2F?#", " ", "é" * 512]
)
def test_an_id_is_only_an_id(photos, image_id):
    photos.add(picture(), image_id)
    photos.wait(timeout=60)
    assert ids(photos.search(picture())) == ids(photos.list()) == [image_id]
    assert photos.preview(image_id, thumbnail=True)


def test_writers_and_searchers_can_run_together(photos):
    def write(start):
        fill(photos, 15, start)
        for number in range(start, start + 5):
            photos.delete(str(number))
            assert str(number) not in ids(photos.search(picture(number), limit=100))
        finished.append(start)

    finished, threads = [], [threading.Thread(target=write, args=[start]) for start in (0, 100, 200, 300)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert (len(finished), photos.count(), len(photos.search(picture(), limit=100))) == (4, 40, 40)


def test_what_a_file_says_of_itself_is_filterable_and_yields_to_the_user(photos):
    def taken(when):
        exif, output = Image.Exif(), BytesIO()
        exif.get_ifd(0x8769)[0x9003] = when
        Image.open(BytesIO(picture())).save(output, "JPEG", exif=exif)
        return output.getvalue()

    photos.add(taken("2021:06:01 10:00:00"), "summer", {"by": "me"})
    photos.add(taken("2021:06:01 10:00:00"), "corrected", {"taken": "1999-01-01"})
    photos.wait(timeout=60)
    assert photos.get("summer").metadata == {"by": "me", "taken": "2021-06-01T10:00:00"}
    assert ids(photos.search(picture(), where={"taken": {"$gte": "2021"}})) == ["summer"]
