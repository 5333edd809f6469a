"""The user's place and work outlast Back, a reload, other people's changes and an outage."""

import pytest
from playwright.sync_api import expect

from tests.pictures import fill, picture


def test_results_stay_loaded_and_in_place_through_back_reload_and_a_change_of_metadata(visit, site, many):
    visitor = visit(site, many)
    page, cards = visitor.page, visitor.page.locator("#hits .card")
    visitor.search_with("0")
    for _ in range(4):
        visitor.press("#more-hits")
    shown = visitor.ids()
    visitor.look_at(shown[60])
    top = visitor.top_of(shown[60])
    with visitor.new_session():
        visitor.button("Search with this picture").click()
    expect(cards).to_have_count(24)

    for come_back in (page.go_back, page.reload):
        come_back()
        expect(cards).to_have_count(120)
        assert (visitor.ids(), visitor.top_of(shown[60])) == (shown, pytest.approx(top, abs=1))

    many.update_metadata(shown[3], set={"seen": True})
    with page.expect_response(lambda response: "unlessTag" in response.url and "hits" in response.json()):
        visitor.poll()
    visitor.look_at(shown[60])
    assert (visitor.ids(), visitor.top_of(shown[60])) == (shown, pytest.approx(top, abs=1))

    searching = page.url.partition("&image=")[0]
    page.go_back()
    expect(page.locator("#detail")).to_be_hidden()
    assert (page.url, visitor.ids()) == (searching, shown)
    page.go_forward()
    expect(page.locator("#detail-title")).to_have_text(shown[60])


def test_the_library_stays_in_place_through_back_closing_a_search_reload_and_arrivals_above(visit, site, many):
    visitor = visit(site, many)
    page, cards = visitor.page, visitor.page.locator("#images .card")
    visitor.button("Show more").click()
    expect(cards).to_have_count(120)
    chosen = visitor.ids("#images")[80]
    visitor.button(f"Search with {chosen}").evaluate("node => node.scrollIntoView({ block: 'center' })")
    top = visitor.top_of(chosen)
    for come_back in (page.go_back, visitor.button("Close the search").click, page.reload):
        if come_back != page.reload:
            visitor.search_with(chosen)
        come_back()
        expect(cards).to_have_count(120)
        assert visitor.top_of(chosen) == pytest.approx(top, abs=1)
    fill(many, 20, start=1000)  # whole rows, which sort near the top
    visitor.poll()
    expect(page.locator("#images-title")).to_have_text("150 images")
    assert visitor.top_of(chosen) == pytest.approx(top, abs=1)


def test_unsent_marks_outlast_the_tab_in_recent_searches_but_not_their_picture(visit, site, empty):
    visitor = visit(site, fill(empty, 5))
    visitor.search_with("0")
    for id in "123":
        visitor.mark(id, True)
    context = visitor.page.context
    visitor.page.close()
    empty.add(picture(99), "2")
    empty.wait(timeout=120)
    page = context.new_page()
    page.goto(f"{site.url}/#collection={empty.name}&view=recent")
    expect(page.locator("#recent .card")).to_contain_text("3 marks unsent")
    expect(page.locator("#recent img")).to_have_js_property("naturalWidth", 64)
    page.get_by_label("Go on with 0").click()
    expect(page.locator("#refine")).to_have_text("Refine with 2")
    expect(page.get_by_label("2, marked right")).to_have_count(0)


def test_an_outage_is_announced_and_thumbnails_come_after_it(visit, site, many):
    visitor = visit(site, many)
    page = visitor.page
    visitor.sees_picture("#images img")
    page.route("**/v1/**", lambda route: route.abort())
    page.locator("#images .card").last.scroll_into_view_if_needed()
    expect(page.locator("#server-trouble")).to_be_visible()
    page.unroute("**/v1/**")
    visitor.sees_picture("#images .card:last-child img")
    expect(page.locator("#server-trouble")).to_be_hidden()


def test_results_say_when_they_cover_only_part_of_the_library(visit, site, empty):
    visitor = visit(site, fill(empty, 3))
    expect(visitor.page.locator("#progress-counts")).to_contain_text("3 images ready")
    visitor.search_with("0")
    fill(empty, 2, start=3)
    visitor.poll()
    expect(visitor.page.locator("#coverage")).to_contain_text("cover 3 of 5 images")
    with visitor.new_session():
        visitor.button("Search again").click()
    assert sorted(visitor.ids()) == ["1", "2", "3", "4"]
    expect(visitor.page.locator("#coverage")).to_be_hidden()
    site.store.delete_collection(empty.name)
    visitor.poll()
    expect(visitor.page.locator(".card")).to_have_count(0)
    site.store.create_collection(empty.name, "classic-firm")
