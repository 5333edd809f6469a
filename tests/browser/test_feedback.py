from playwright.sync_api import expect

from tests.pictures import fill


def judged(visitor):
    """Each round as (id, region, relevant)."""
    return [
        [(each.id, each.region if each.HasField("region") else None, each.relevant) for each in given.judgements]
        for given in visitor.session().rounds
    ]


def test_an_action_that_is_repeated_after_a_lost_reply_applies_once(visit, site, empty):
    visitor = visit(site, fill(empty, 6))
    visitor.search_with("0")
    visitor.page.route("**/*unlessTag*", lambda route: route.abort())  # or a refresh would find out first
    for id in "123":
        visitor.mark(id, False)
        visitor.lose_next_reply("feedback")
        visitor.press("#refine")
        visitor.press("#refine")
    visitor.lose_next_reply("undo")
    visitor.press("#undo")
    expect(visitor.page.locator("#results-title")).to_have_text("Round 3")
    visitor.press("#undo")
    assert judged(visitor) == [[("1", None, False)], [("2", None, False)]]
    expect(visitor.page.locator("#refine")).to_have_text("Refine with 1")
    visitor.press("#undo")
    assert len(judged(visitor)) == 1


def test_two_regions_of_one_image_are_kept_and_carry_over_though_another_judged_image_is_deleted(visit, site, empty):
    visitor = visit(site, fill(empty, 6))
    visitor.search_with("0")
    visitor.judge_region("1", 1, True)
    visitor.judge_region("1", 2, False)
    visitor.mark("2", True)
    visitor.press("#refine")
    assert judged(visitor) == [[("1", 0, True), ("1", 1, False), ("2", None, True)]]
    empty.delete("2")
    with visitor.new_session():
        visitor.page.get_by_label("Method").select_option(empty.methods[1])
    assert judged(visitor) == [[("1", 0, True), ("1", 1, False)]]


def test_an_opened_result_shows_its_outline_and_verdict_and_any_mark_can_be_removed(visit, site, empty):
    visitor = visit(site, fill(empty, 6))
    page = visitor.page
    visitor.search_with("0")
    visitor.mark("1", True)
    visitor.mark("2", False)
    visitor.press("#refine")
    visitor.judge_region("3", 2, False)
    visitor.look_at("3")
    expect(page.locator("#detail-stage .match").first).to_be_visible()
    expect(page.locator("#detail-stage path.wrong")).to_be_visible()
    visitor.button("Remove: Region 2 is marked wrong").click()
    expect(page.locator("#refine")).to_be_disabled()
    with visitor.new_session():
        visitor.button("Remove the mark on 2").click()
    assert judged(visitor) == [[("1", None, True)]]
    assert "2" in visitor.ids()
    visitor.press("#finish")
    assert empty.status().logged_sessions == 0
    expect(page.locator("#feedback-note")).to_have_text("Finished. It gave later searches nothing to learn from.")
