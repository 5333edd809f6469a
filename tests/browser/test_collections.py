import csv
import json

from playwright.sync_api import expect

from tests.pictures import fill, ids, picture
from tests.serving import ADMIN_KEY, serving

MARKUP = "<img src=x onerror=alert(1)>"


def test_uploads_appear_never_replace_and_their_failures_can_be_read(visit, site, empty):
    visitor = visit(site, empty)
    page = visitor.page
    expect(page.get_by_text("No images yet")).to_be_visible()
    visitor.choose_files("Add images", {"a.png": picture(1), "broken.jpg": b"not a picture"})
    expect(page.locator("#images .card")).to_have_count(1)
    visitor.give_files("drop", "#drop-add", {"a.png": picture(2)})
    expect(page.locator("#images .card")).to_have_count(2)
    assert visitor.ids("#images") == ["uploads/a (2).png", "uploads/a.png"]
    visitor.button("1 failed").click()
    expect(page.locator("#failures li")).to_have_text("uploads/broken.jpg" + empty.get("uploads/broken.jpg").error)


def test_a_pasted_or_dropped_picture_is_searched_for_and_a_bad_one_is_explained(visit, site, empty):
    visitor = visit(site, fill(empty, 5))
    visitor.sees_picture("#images img")
    for seed, event in enumerate(("paste", "drop")):
        with visitor.new_session():
            visitor.give_files(event, "body", {"query.png": picture(seed)})
        assert visitor.ids() == ids(empty.search(picture(seed)))
    visitor.give_files("paste", "body", {"notes.txt": b"words"})
    expect(visitor.page.get_by_text("The search failed")).to_be_visible()
    visitor.button("Close the search").click()
    expect(visitor.page.locator("#images .card")).to_have_count(5)


def test_a_filter_narrows_browsing_and_searching_and_marks_outlast_it_and_the_method(visit, site, empty):
    visitor = visit(site, fill(empty, 8))
    page = visitor.page
    visitor.sees_picture("#images img")
    visitor.add_filter("n", "≥", "4")
    expect(page.locator("#browse-title")).to_have_text("4 images")
    page.reload()
    visitor.search_with("4")
    assert sorted(visitor.ids()) == ["5", "6", "7"]
    visitor.mark("5", True)
    visitor.press("#refine")
    with visitor.new_session():
        visitor.add_filter("n", "is not", "6")
    assert visitor.ids() == ["7"]
    with visitor.new_session():
        visitor.button("Remove the filter n ≥ 4").click()
    with visitor.new_session():
        page.get_by_label("Method").select_option(empty.methods[1])
    assert sorted(visitor.ids()) == ["0", "1", "2", "3", "7"]
    assert visitor.session().search.method == empty.methods[1]
    empty.delete("7")
    page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")
    expect(page.locator("#hits .card")).to_have_count(4)


def test_odd_ids_and_metadata_are_shown_as_text_and_exported_harmlessly(visit, site, empty):
    odd = [MARKUP, '=HYPERLINK("x"),1', "../猫?#.png"]
    for seed, id in enumerate(["query", *odd]):
        empty.add(picture(seed), id, {MARKUP: [MARKUP]})
    empty.wait(timeout=120)
    visitor = visit(site, empty)
    page = visitor.page
    visitor.button(f"Details: {MARKUP}").click()
    expect(page.locator("#detail-title")).to_have_text(MARKUP)
    expect(page.locator("#detail-facts")).to_contain_text(MARKUP * 2)
    page.keyboard.press("Escape")
    visitor.search_with("query")
    for place, id in enumerate(odd):
        visitor.mark(id, True)
        visitor.sees_picture(f"#hits .card:nth-child({place + 1}) img")

    def saved(button):
        with page.expect_download() as download:
            visitor.button(button).click()
        return download.value.path().read_text("utf-8-sig")

    assert json.loads(saved("JSON")) == odd
    assert [*csv.reader(saved("CSV").splitlines())] == [["id"], [odd[0]], ["'" + odd[1]], [odd[2]]]


def test_a_lost_session_and_a_silent_server_are_explained(visit, site, empty):
    visitor = visit(site, fill(empty, 1))
    page = visitor.page
    page.goto(f"{site.url}/#collection={empty.name}&session=none")
    expect(page.get_by_text("This search is gone")).to_be_visible()
    page.context.set_offline(True)
    visitor.button("Browse the collection").click()
    expect(page.get_by_text("The server does not answer")).to_be_visible()
    page.context.set_offline(False)
    visitor.button("Try again").click()
    expect(page.locator("#images .card")).to_have_count(1)


def test_a_key_is_asked_for_loads_the_pictures_and_never_enters_an_address(visit, tmp_path):
    with serving(tmp_path, admin_key=ADMIN_KEY) as guarded:
        visitor, addresses = visit(guarded), []
        page = visitor.page
        page.on("request", lambda request: addresses.append(request.url))

        def enter(key):
            page.get_by_label("API key").fill(key)
            visitor.button("Continue").click()

        enter("a-wrong-key")
        expect(page.get_by_text("unknown or revoked")).to_be_visible()
        enter(ADMIN_KEY)
        visitor.button("Create one").click()
        page.get_by_label("Name").fill("mine")
        page.get_by_label("Profile").select_option("classic-firm")
        visitor.button("Create").click()
        expect(page.get_by_text("No images yet")).to_be_visible()

        fill(guarded.store.get_collection("mine"), 3)
        reader = guarded.store.create_key("read").secret
        visitor.button("Forget key").click()
        enter(reader)
        visitor.search_with("0")
        page.reload()
        visitor.sees_picture("#hits img")
        visitor.choose_files("Add images", {"a.png": picture()})
        expect(page.get_by_role("alert")).to_contain_text("needs the role write")
        assert not [each for each in [*addresses, page.url] if ADMIN_KEY in each or reader in each]
        page.close()
