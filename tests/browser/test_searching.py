from io import BytesIO

import numpy as np
import pytest
from PIL import ExifTags, Image
from playwright.sync_api import expect

from tests.pictures import ids
from tests.waiting import eventually

PAIR = "007-cat-coffee.jpg"
DARKNESS = """shade => {
  const pen = new OffscreenCanvas(20, 20).getContext("2d");
  pen.drawImage(shade, 0, 0, 20, 20);
  return [...pen.getImageData(0, 0, 20, 20).data].filter((_, place) => place % 4 == 3);
}"""


def on_its_side(path):
    """As a phone stores a picture: turned, with a tag that says how to turn it back."""
    exif, output = Image.Exif(), BytesIO()
    exif[ExifTags.Base.Orientation] = 6
    Image.open(path).transpose(Image.Transpose.ROTATE_90).save(output, "JPEG", exif=exif, quality=90)
    return output.getvalue()


def share(names, word):
    return sum(word in name for name in names) / len(names)


def sides(box):
    return [box.left, box.top, box.right, box.bottom]


def test_a_box_on_a_rotated_upload_and_two_rounds_lead_to_better_results(visit, site, things, sample):
    folder, labels = sample
    visitor = visit(site, things)
    with visitor.new_session():
        visitor.choose_files("Search by picture", {"phone.jpg": on_its_side(folder / PAIR)})
    frame = visitor.page.locator("#query-stage").bounding_box()
    assert frame["width"] / frame["height"] == pytest.approx(4 / 3, abs=0.02)

    with visitor.new_session():
        visitor.draw(labels[PAIR]["coffee"])
    assert sides(visitor.session().search.boxes[0]) == pytest.approx(labels[PAIR]["coffee"], abs=0.01)
    assert share(visitor.ids()[:12], "coffee") == 1
    outline = visitor.page.locator("#hits .card").first.locator(".match")
    x, y = outline.evaluate("path => { const b = path.getBBox(); return [b.x + b.width / 2, b.y + b.height / 2] }")
    left, top, right, bottom = labels[visitor.ids()[0]]["coffee"]
    assert left < x < right and top < y < bottom

    # A careless box, mostly of bricks, with a piece of the cat in it.
    with visitor.new_session():
        visitor.button("Remove Box 1").click()
    with visitor.new_session():
        visitor.draw((0.22, 0.05, 0.98, 0.42))
    before = share(visitor.ids()[:10], "cat")
    for number in (1, 2):
        for name in visitor.ids()[:12]:
            visitor.mark(name, "cat" in name)
        visitor.press("#refine")
        expect(visitor.page.locator("#results-title")).to_have_text(f"Round {number}")
    assert before < 0.9 <= share(visitor.ids()[:10], "cat")

    shown = visitor.ids()
    visitor.page.reload()
    visitor.settle()
    assert visitor.ids() == shown
    visitor.sees_picture("#query-stage img")
    expect(visitor.page.locator("#query-stage .box")).to_have_count(1)
    expect(visitor.page.locator("#marked-list li")).to_have_count(24)


def test_the_keyboard_marks_refines_and_undoes_and_the_picture_shows_what_was_learned(visit, site, things, sample):
    visitor = visit(site, things)
    page, keys = visitor.page, visitor.page.keyboard
    visitor.search_with(PAIR)
    first = visitor.ids()
    keys.press("ArrowRight")
    for name in first[:16]:
        keys.press("y" if "cat" in name else "n")
    keys.press("r")
    visitor.settle()
    [judged] = visitor.session().rounds
    assert {each.id: each.relevant for each in judged.judgements} == {name: "cat" in name for name in first[:16]}

    weights = [region.weight for region in visitor.session().regions]
    dark = np.reshape(page.locator("#query-stage .shade").evaluate(DARKNESS), (20, 20))
    cat, coffee = (sample[1][PAIR][thing] for thing in ("cat", "coffee"))
    at = [dark[int((top + bottom) * 10), int((left + right) * 10)] for left, top, right, bottom in (cat, coffee)]
    assert at[0] < at[1] / 2
    expect(page.locator("#region-list li").first).to_have_text(f"{max(weights):.0%}")

    keys.press("u")
    visitor.settle()
    assert (visitor.ids(), len(visitor.session().rounds)) == (first, 0)
    page.reload()
    expect(page.locator("#refine")).to_have_text("Refine with 16")


def test_boxes_come_from_regions_and_keys_may_be_unwanted_and_back_undoes_them(visit, site, things, sample):
    boxes, visitor = sample[1][PAIR], visit(site, things)
    visitor.search_with(PAIR)
    left, top, right, bottom = boxes["coffee"]
    x, y = (left + right) / 2, (top + bottom) / 2
    with visitor.new_session():
        visitor.page.mouse.click(*visitor.point(x, y))
    [clicked] = visitor.session().search.boxes
    assert clicked.left < x < clicked.right and clicked.top < y < clicked.bottom
    with visitor.new_session():
        visitor.draw(boxes["cat"])
    assert all("cat" in name and "coffee" in name for name in visitor.ids()[:3])

    visitor.page.get_by_label("Unwanted", exact=True).check()
    with visitor.new_session():
        visitor.button("Add box").press("Enter")
    with visitor.new_session():
        visitor.page.keyboard.press("Shift+ArrowRight")
    search = visitor.session().search
    assert (len(search.boxes), sides(search.unwanted[0])) == (2, pytest.approx([0.3, 0.3, 0.72, 0.7]))
    with visitor.new_session():
        visitor.page.keyboard.press("Delete")
    assert not visitor.session().search.unwanted
    visitor.page.go_back()
    expect(visitor.page.locator("#query-stage .box.unwanted")).to_have_count(1)


def test_one_region_of_a_hit_is_judged_more_hits_follow_and_finishing_ends_the_session(visit, site, things):
    visitor = visit(site, things)
    visitor.search_with(PAIR)
    visitor.press("#more-hits")
    assert len(set(visitor.ids())) == 48
    best = visitor.ids()[0]
    visitor.judge_region(best, 3, True)
    visitor.press("#finish")
    session = visitor.session()
    [judgement] = session.rounds[0].judgements
    assert (session.finished, judgement.id, judgement.relevant) == (True, best, True)
    assert judgement.region == 2
    expect(visitor.page.locator("#hits button.right").first).to_be_disabled()
    things.clear_log()


def test_what_a_finished_session_taught_is_suggested_without_repeats_and_can_be_dismissed(visit, site, things):
    visitor = visit(site, things)
    visitor.search_with(PAIR)
    expect(visitor.page.locator("#suggested")).to_be_hidden()
    for name in visitor.ids()[:16]:
        visitor.mark(name, "cat" in name)
    visitor.press("#finish")
    expect(visitor.page.locator("#feedback-note")).to_have_text("Finished. Later searches learn from this one.")
    eventually(lambda: things.start_session(image_id=PAIR).suggestions)
    visitor.button("Close the search").click()
    visitor.search_with(PAIR)
    session = visitor.session()
    first, *others = [id for id in ids(session.suggestions) if id not in ids(session.hits)]
    visitor.expect_ids([first, *others][:12], "#suggestions")
    visitor.button(f"Dismiss: {first}").click()
    visitor.page.reload()
    visitor.expect_ids(others[:12], "#suggestions")
    things.clear_log()
