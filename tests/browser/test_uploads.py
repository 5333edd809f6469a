from playwright.sync_api import expect

from tests.pictures import picture

WOULD_WARN = "!dispatchEvent(new Event('beforeunload', { cancelable: true }))"


def test_uploads_appear_never_replace_and_their_failures_can_be_read_and_dismissed(visit, site, empty):
    visitor = visit(site, empty)
    page = visitor.page
    expect(page.get_by_text("No images yet")).to_be_visible()
    visitor.choose_files("Add images", {"a.png": picture(1), "broken.jpg": b"not a picture"})
    expect(page.locator("#images .card")).to_have_count(1)
    visitor.give_files("drop", "#drop-add", {"a.png": picture(2)})
    visitor.expect_ids(["uploads/a (2).png", "uploads/a.png"], "#images")
    visitor.button("2 added · 1 failed").click()
    expect(page.locator("#failures li")).to_contain_text("uploads/broken.jpg" + empty.get("uploads/broken.jpg").error)
    visitor.button("Dismiss uploads/broken.jpg").click()
    expect(page.locator("#indexing")).to_have_text("2 added")
    assert empty.status().failed == 0
    visitor.button("uploads/a.png").click()
    expect(page.locator("#detail-title")).to_have_text("uploads/a.png")


def test_an_upload_waits_out_an_outage_and_leaving_meanwhile_is_warned_of(visit, site, empty):
    visitor = visit(site, empty)
    page = visitor.page
    page.route("**/image?*", lambda route: route.abort())
    visitor.choose_files("Add images", {"a.png": picture(1)})
    expect(page.locator("#indexing")).to_have_text("Uploading, 1 left")
    assert page.evaluate(WOULD_WARN)
    page.unroute("**/image?*")
    visitor.expect_ids(["uploads/a.png"], "#images")
    assert not page.evaluate(WOULD_WARN)


def test_a_dropped_folder_is_added_with_its_subfolders(visit, site, empty, tmp_path):
    folder = tmp_path / "trip"
    (folder / "day 1").mkdir(parents=True)
    for seed, name in enumerate(["a.png", "day 1/a.png", "notes.txt", ".hidden.png"]):
        (folder / name).write_bytes(picture(seed))
    visitor = visit(site, empty)
    expect(visitor.page.get_by_text("No images yet")).to_be_visible()
    devtools = visitor.page.context.new_cdp_session(visitor.page)  # a script cannot make a real folder's drop
    data = {"items": [], "files": [str(folder)], "dragOperationsMask": 1}
    for step in ("dragEnter", "dragOver", "dragOver", "drop"):  # the second is over the drop zone that has appeared
        devtools.send("Input.dispatchDragEvent", {"type": step, "x": 200, "y": 300, "data": data})
    expect(visitor.page.get_by_text("Left out 1 file of other kinds.")).to_be_visible()
    visitor.expect_ids(["uploads/trip/a.png", "uploads/trip/day 1/a.png"], "#images")
