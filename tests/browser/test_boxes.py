import pytest
from playwright.sync_api import expect

from tests.pictures import fill

CONTROLS_UNDER_THE_POINTER = """controls => controls.map(control => {
  const { x, y, width, height } = control.getBoundingClientRect();
  return control.contains(document.elementFromPoint(x + width / 2, y + height / 2));
})"""
SMALL_TARGETS = """targets => targets.filter(target => {
  const { width, height } = target.getBoundingClientRect();
  return width > 0 && Math.min(width, height) < 43.5;
}).map(target => target.outerHTML)"""


def boxes(visitor):
    return [[box.left, box.top, box.right, box.bottom] for box in visitor.session().search.boxes]


def test_boxes_are_added_moved_from_inside_and_drawn_inside_with_shift(visit, site, empty):
    visitor = visit(site, fill(empty, 3))
    visitor.search_with("0")
    for _ in range(2):
        with visitor.new_session():
            visitor.button("Add box").click()
    first, second = boxes(visitor)
    assert first != second
    with visitor.new_session():
        visitor.button("Remove Box 2").click()
    with visitor.new_session():
        visitor.draw((0.5, 0.5, 0.6, 0.7))
    assert boxes(visitor) == [pytest.approx([0.4, 0.5, 0.8, 0.9], abs=0.01)]
    visitor.page.keyboard.down("Shift")
    with visitor.new_session():
        visitor.draw((0.5, 0.6, 0.7, 0.8))
    assert boxes(visitor)[1] == pytest.approx([0.5, 0.6, 0.7, 0.8], abs=0.01)


def test_two_parts_on_one_region_show_both_colours(visit, site, things, sample):
    name = "007-cat-coffee.jpg"
    session = things.start_session(image_id=name, boxes=[sample[1][name]["coffee"]] * 2)
    page = visit(site).page
    page.goto(f"{site.url}/#collection=things&session={session.id}")
    lines = page.locator("#hits .card").first.locator(".match[stroke-dasharray]")
    expect(lines).to_have_count(2)
    drawn = lines.evaluate_all("all => all.map(getComputedStyle).map(style => [style.stroke, style.strokeDashoffset])")
    assert all(one != other for one, other in zip(*drawn, strict=True))


def test_on_a_phone_targets_are_large_a_tiny_box_has_every_control_and_nothing_scrolls_sideways(visit, site, empty):
    visitor = visit(site, fill(empty, 3), viewport={"width": 340, "height": 700}, has_touch=True, color_scheme="dark")
    page = visitor.page
    visitor.search_with("0")
    for tiny in ((0.5, 0.5, 0.54, 0.54), (0.95, 0.01, 0.99, 0.05)):
        with visitor.new_session():
            visitor.draw(tiny)
        assert page.locator(".corners > *").evaluate_all(CONTROLS_UNDER_THE_POINTER) == [True] * 3
        assert page.locator("button, select, .corners > *").evaluate_all(SMALL_TARGETS) == []
        assert page.evaluate("document.documentElement.scrollWidth") == 340
        with visitor.new_session():
            visitor.button("Delete box 1").click()
    visitor.mark(visitor.ids()[0], True)
    visitor.press("#refine")
    expect(page.locator("#undo")).to_be_in_viewport(ratio=1)
