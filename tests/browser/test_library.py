from playwright.sync_api import expect

from tests.pictures import fill, picture


def described(number):
    return {"n": number, "keywords": ["cat"] if number % 2 else ["dog"], "taken": f"2024-03-0{number + 1}T10:00:00"}


def test_selected_images_are_edited_and_are_deleted_only_once_confirmed(visit, site, empty):
    visitor = visit(site, fill(empty, 5, metadata=described))
    page = visitor.page
    page.get_by_label("Select 1").click()
    page.get_by_label("Select 3").click(modifiers=["Shift"])

    def edit(entries):
        visitor.button("Edit metadata").click()
        visitor.fill_form("#editing", entries, "Save")
        expect(page.locator("#editing")).to_be_hidden()
        return [image.metadata.get(entries["Field"]) for image in empty.list()]

    added = edit({"Field": "keywords", "Change": "Add to what it holds", "Value": "dog"})
    assert added == [["dog"], ["cat", "dog"], ["dog"], ["cat", "dog"], ["dog"]]
    assert edit({"Field": "keywords", "Change": "Take one entry out", "Value": "cat"}) == [["dog"]] * 5
    assert edit({"Field": "stars", "It is new": "Numbers", "Value": "4"}) == [None, 4, 4, 4, None]
    assert edit({"Field": "n", "Change": "Remove it"}) == [0, None, None, None, 4]

    for answer, left in (("Cancel", "01234"), ("Delete", "04")):
        page.locator("#delete-selected").click()
        expect(page.locator("#confirming-title")).to_have_text("Delete 3 images?")
        visitor.fill_form("#confirming", {}, answer)
        visitor.expect_ids(left, "#images")
        assert empty.count() == len(left)

    visitor.button("Details: 4").click()
    edit({"Field": "n", "Value": "41"})
    expect(page.locator("#detail-facts")).to_contain_text("n41")


def test_the_grid_follows_renamed_and_replaced_files(visit, site, empty, tmp_path):
    def look_at_the_folder():
        empty.add_folder(tmp_path, prune=True)
        empty.wait(timeout=120)

    for seed, name in enumerate(["a.png", "b.png"]):
        (tmp_path / name).write_bytes(picture(seed))
    look_at_the_folder()
    visitor = visit(site, empty)
    visitor.expect_ids(["a.png", "b.png"], "#images")
    (tmp_path / "a.png").rename(tmp_path / "c.png")
    (tmp_path / "b.png").write_bytes(picture(7, size=(40, 60)))
    look_at_the_folder()
    visitor.poll()
    visitor.expect_ids(["b.png", "c.png"], "#images")
    expect(visitor.page.locator("#images img").first).to_have_js_property("naturalWidth", 40)


def test_a_filter_offers_real_fields_and_values_and_says_what_is_wrong(visit, site, empty):
    visitor = visit(site, fill(empty, 5, metadata=described))
    page, form = visitor.page, visitor.page.locator("#filtering")
    visitor.button("Filter").click()
    expect(form.get_by_label("Known names").get_by_role("button")).to_have_text(["keywords", "n", "taken"])
    slips = {
        ("keyword", "is not", "cat"): "No image has a field named “keyword”. Did you mean “keywords”?",
        ("keywords", "is not", "Cat"): "No image has “Cat” as keywords. Did you mean “cat”?",
        ("n", "≥", "1,5"): "“1,5” does not fit n, which holds numbers, such as 1200 or 3.5.",
        ("taken", "≥", ""): "Choose a whole, real date.",
    }
    for slip, message in slips.items():
        visitor.add_filter(*slip)
        expect(form.get_by_role("alert")).to_have_text(message)
    expect(form.get_by_label("Value")).to_have_attribute("type", "date")
    visitor.add_filter("taken", "≤", "2024-03-04")
    visitor.expect_ids("0123", "#images")
    visitor.button("Filter").click()
    form.get_by_role("button", name="keywords").click()
    form.get_by_role("button", name="cat 2").click()
    visitor.button("Apply").click()
    visitor.expect_ids("13", "#images")
    page.goto(page.url.replace("keywords", "keyword"))
    expect(page.locator("#images-filter")).to_contain_text("no such field")


def test_images_are_found_by_name_sorted_and_counted_by_facet(visit, site, empty):
    for number, name in enumerate(["IMG_10.png", "IMG_11.png", "IMG_12.png", "scan.png"]):
        empty.add(picture(number), name, described(number))
    empty.wait(timeout=120)
    visitor = visit(site, empty)
    page, keywords = visitor.page, visitor.page.get_by_role("list", name="keywords").get_by_role("button")
    expect(keywords).to_have_text(["cat2", "dog2"])
    page.get_by_label("Find by file name").fill("iMg_1")
    expect(keywords).to_have_text(["dog2", "cat1"])
    page.get_by_label("Sort").select_option(label="taken, newest first")
    visitor.expect_ids(["IMG_12.png", "IMG_11.png", "IMG_10.png"], "#images")
    keywords.first.click()
    visitor.expect_ids(["IMG_12.png", "IMG_10.png"], "#images")
    page.reload()
    expect(page.get_by_label("Find by file name")).to_have_value("iMg_1")
    expect(keywords).to_have_attribute("aria-pressed", "true")
    keywords.click()
    visitor.expect_ids(["IMG_12.png", "IMG_11.png", "IMG_10.png"], "#images")


def test_the_page_opens_on_the_followed_collection_and_says_when_its_folder_is_missing(visit, site, empty):
    site.store.create_collection("0-sorts-first", "classic-firm", exist_ok=True)
    site.gateway.followed[empty.id] = ""
    visitor = visit(site)
    expect(visitor.page.get_by_label("Collection", exact=True)).to_have_value(empty.name)
    site.gateway.followed[empty.id] = "/photos is not a folder."
    visitor.poll()
    expect(visitor.page.get_by_role("alert")).to_contain_text("The folder is missing")
