"""What the default profile adds: words beside pictures, confidence, groups and duplicates."""

from io import BytesIO

import pytest
from PIL import Image
from playwright.sync_api import expect

from tests.pictures import ids, picture

PAIR = "007-cat-coffee.jpg"


@pytest.fixture(scope="module")
def photos(site, sample):
    folder, labels = sample
    collection = site.store.create_collection("hybrid")
    names = list(labels)[:12]
    collection.add_many({"image": folder / n, "id": n, "metadata": {"things": len(labels[n])}} for n in names)
    smaller = BytesIO()
    Image.open(folder / PAIR).resize((384, 288)).save(smaller, "JPEG")
    collection.add(smaller.getvalue(), "copy.jpg", {"things": 2})
    collection.wait(timeout=120)
    return collection


def test_words_a_picture_and_boxes_join_in_one_query_whose_parts_can_be_removed(visit, site, photos, sample):
    visitor = visit(site, photos)
    page = visitor.page
    words, chips = page.get_by_label("Search by words"), page.locator("#query-parts li span")
    for text in ("a cat", "a rocket"):
        words.fill(text)
        with visitor.new_session():
            words.press("Enter")
    page.go_back()
    expect(words).to_have_value("a cat")
    assert visitor.ids() == ids(photos.search(text="a cat"))

    with visitor.new_session():
        visitor.choose_files("Add a picture", {"pair.jpg": (sample[0] / PAIR).read_bytes()})
    with visitor.new_session():
        visitor.draw(sample[1][PAIR]["coffee"])
    page.get_by_label("Unwanted", exact=True).check()
    page.get_by_label("Add words").fill("[1] grass")
    with visitor.new_session():
        page.keyboard.press("Enter")
    page.keyboard.press("y")
    expect(page.locator("#refine")).to_have_text("Refine with 1")
    page.reload()
    expect(chips).to_have_text(["Picture", "Box 1", "“a cat”", "Not “[1] grass”"])
    with visitor.new_session():
        visitor.button("Remove Picture").click()
    search = visitor.session().search
    assert (search.WhichOneof("query"), search.texts, search.unwanted_texts) == (None, ["a cat"], ["[1] grass"])


def test_verified_hits_stand_apart_and_an_absent_thing_is_not_found(visit, site, photos):
    visitor = visit(site, photos)
    page, slider = visitor.page, visitor.page.get_by_label("Least confidence")
    visitor.search_with(PAIR)
    verified = [hit.id for hit in visitor.session().hits if hit.verified]
    assert verified[0] == "copy.jpg" and visitor.ids()[: len(verified)] == verified
    expect(page.locator("#hits h3")).to_have_text(["The very same thing", "Merely similar"])
    expect(page.locator("#hits .verified")).to_have_count(len(verified))
    expect(page.locator("#not-found")).to_be_hidden()
    with visitor.new_session():
        slider.fill("0.9")
    assert visitor.ids() == ids(photos.search(image_id=PAIR, min_confidence=0.9))

    with visitor.new_session():
        visitor.choose_files("Search by picture", {"disc.png": picture(size=(320, 240))})
    expect(page.locator("#not-found")).to_contain_text("Not found here")
    with visitor.new_session():
        slider.fill("0.5")
    expect(page.locator("#search-message")).to_contain_text("Not found here")
    with visitor.new_session():
        visitor.button("Show less certain results").click()
    assert len(visitor.ids()) == photos.count()


def test_results_can_be_grouped_by_a_field(visit, site, photos):
    visitor = visit(site, photos)
    visitor.search_with(PAIR)
    with visitor.new_session():
        visitor.page.get_by_label("Group by").select_option("things")
    assert sorted(visitor.page.locator("#hits .group").all_inner_texts()) == ["1", "2", "3"]
    with visitor.new_session():
        visitor.page.get_by_label("Results in each group").select_option("4")
    assert sorted(visitor.page.locator("#hits h3").all_inner_texts()) == ["things: 1", "things: 2", "things: 3"]
    assert visitor.ids() == ids(photos.search(image_id=PAIR, group_by="things", per_group=4))


def test_a_saved_search_tags_old_images_lists_what_it_caught_and_takes_its_tags_back(visit, site, photos, sample):
    visitor = visit(site, photos)
    page, coffee = visitor.page, next(name for name in list(sample[1])[12:] if "coffee" in name)
    visitor.search_with(PAIR)
    with visitor.new_session():
        visitor.draw(sample[1][PAIR]["coffee"])
    visitor.button("Save").click()
    tag = {"Purpose": "A tag: also tag every match, old and new", "Field": "shows", "Value": "cup"}
    visitor.fill_form("#saving", {"Name": "cups"} | tag, "Save")
    expect(page.locator("#saving")).to_be_hidden()
    visitor.button("Close the search").click()
    visitor.button("Saved searches").click()
    expect(page.get_by_text("Nothing caught yet")).to_be_visible()
    photos.add(sample[0] / coffee, "new.jpg")
    photos.wait(timeout=120)
    visitor.poll()
    visitor.expect_ids(["new.jpg"], "#saved")
    expect(page.locator("#saved .match")).to_be_visible()

    visitor.button("Show all tagged images").click()
    tagged = ids(photos.list(where={"shows": "cup"}))
    assert {"new.jpg", "copy.jpg"} <= set(tagged)
    visitor.expect_ids(tagged, "#images")
    page.go_back()
    visitor.button("Delete the search").click()
    page.get_by_label("Also take back the tags").check()
    visitor.fill_form("#confirming", {}, "Delete")
    expect(page.get_by_text("No saved searches")).to_be_visible()
    assert photos.count(where={"shows": "cup"}) == 0
    photos.delete("new.jpg")


def test_duplicates_stand_side_by_side_and_the_smaller_can_be_deleted(visit, site, photos):
    visitor = visit(site, photos)
    visitor.button("Duplicates").click()
    visitor.expect_ids([PAIR, "copy.jpg"], "#duplicates")
    assert visitor.top_of(PAIR) == visitor.top_of("copy.jpg")
    visitor.button("Select all but the largest").click()
    visitor.button("Delete").click()
    visitor.fill_form("#confirming", {}, "Delete")
    expect(visitor.page.get_by_text("No duplicates")).to_be_visible()
    assert "copy.jpg" not in ids(photos.list()) and photos.get(PAIR)
