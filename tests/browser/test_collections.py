import csv
import json

from playwright.sync_api import expect

from regionseek_core.models import downloads
from tests.pictures import fill, ids, picture
from tests.serving import ADMIN_KEY, serving

MARKUP = "<img src=x onerror=alert(1)>"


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
    expect(page.locator("#images-title")).to_have_text("4 images")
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
    visitor.poll()
    expect(page.locator("#hits .card")).to_have_count(4)
    empty.delete("4")
    visitor.poll()
    expect(page.locator("#query-picture")).to_be_hidden()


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
    expect(page.locator("#message")).to_contain_text("The server does not answer")
    page.context.set_offline(False)
    expect(page.locator("#images .card")).to_have_count(1)


def test_a_key_is_asked_for_never_enters_an_address_and_takes_the_pictures_with_it(visit, tmp_path):
    with serving(tmp_path, admin_key=ADMIN_KEY) as guarded:
        visitor, addresses = visit(guarded), []
        page = visitor.page
        page.on("request", lambda request: addresses.append(request.url))
        visitor.enter_key("a-wrong-key")
        expect(page.get_by_text("unknown or revoked")).to_be_visible()
        visitor.enter_key(ADMIN_KEY)
        visitor.button("Create one").click()
        with page.expect_response("**/v1/collections?"):  # the page goes on looking, which must not close the form
            pass
        visitor.fill_form("#creating", {"Name": "mine", "Profile": "classic-firm"}, "Create")
        expect(page.get_by_text("No images yet")).to_be_visible()

        page.get_by_label("Collection", exact=True).select_option(label="New collection…")
        visitor.fill_form("#creating", {"Name": "mine"}, "Create")
        expect(page.locator("#create-trouble")).to_contain_text("exists already. Choose another name.")
        page.keyboard.press("Escape")

        fill(guarded.store.get_collection("mine"), 3)
        reader = guarded.store.create_key("read")
        visitor.button("Forget key").click()
        visitor.enter_key(reader.secret)
        expect(page.locator("#images .card")).to_have_count(3)
        expect(page.get_by_role("checkbox").or_(visitor.button("Add images"))).to_have_count(0)
        expect(page.locator("#collections option")).to_have_text(["mine"])
        visitor.search_with("0")
        page.reload()
        visitor.sees_picture("#hits img")
        visitor.look_at("1")
        expect(visitor.button("Edit metadata").or_(visitor.button("Delete"))).to_have_count(0)
        guarded.store.revoke_key(reader.id)
        visitor.poll()
        expect(page.get_by_text("unknown or revoked")).to_be_visible()
        expect(page.locator(".card, .stage img[src], #detail[open]")).to_have_count(0)
        assert not [each for each in [*addresses, page.url] if ADMIN_KEY in each or reader.secret in each]
        page.close()


def test_a_model_download_shows_its_progress(visit, site, empty, monkeypatch):
    monkeypatch.setattr(downloads, "running", lambda: [downloads.Progress("model", 30_000_000, 90_000_000)])
    visitor = visit(site, empty)
    expect(visitor.page.locator("#download")).to_have_text("Downloading a model: 30 of 90 MB")
    monkeypatch.undo()
    expect(visitor.page.locator("#download")).to_be_hidden()
