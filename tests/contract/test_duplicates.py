import json

import pytest
from PIL import ImageOps

import regionseek
from benchmarks.edits import EDITS, receipt
from regionseek import Duplicate
from regionseek.cli.main import main
from regionseek_core import v1
from regionseek_services.matching import duplicates
from tests.pictures import picture
from tests.scenes import jpeg
from tests.serving import ADMIN_KEY, serving
from tools.sample_photos import photo

GROUPS = [["astronaut", "astronaut-cropped", "astronaut-small"], ["cat", "cat-mirrored"], ["coffee", "coffee-rough"]]


def stock(collection):
    astronaut, coffee, cat = photo("astronaut"), photo("coffee"), photo("chelsea")
    pictures = {
        "astronaut": ("a", jpeg(astronaut)),
        "astronaut-cropped": ("a", jpeg(astronaut.crop((40, 10, 490, 470)))),
        "astronaut-small": ("b", jpeg(astronaut.resize((150, 150)))),
        "coffee": ("a", jpeg(coffee)),
        "coffee-rough": ("b", jpeg(coffee, quality=20)),
        "cat": ("a", jpeg(cat)),
        "cat-mirrored": ("a", jpeg(ImageOps.mirror(cat))),
        "rocket": ("b", jpeg(photo("rocket"))),
    }
    collection.add_many({"id": id, "image": data, "metadata": {"owner": who}} for id, (who, data) in pictures.items())
    assert collection.wait(timeout=120).failed == 0
    return collection


def names(groups):
    return [[image.id for image in group] for group in groups]


@pytest.fixture(scope="module")
def album(store):
    yield stock(store.create_collection("album-with-copies"))
    store.delete_collection("album-with-copies")


@pytest.fixture
def own(embedded, name):
    yield stock(embedded.create_collection(name))
    embedded.delete_collection(name)


def test_copies_are_grouped_with_the_largest_first(album):
    groups = album.find_duplicates()
    assert names(groups) == GROUPS
    assert groups[0][-1] == Duplicate("astronaut-small", 150, 150)


@pytest.mark.parametrize("profile", ["hybrid", "dinov2", "siglip2"])
def test_edited_photos_are_grouped_and_receipts_of_one_layout_are_not(embedded, name, profile):
    edits = ["grey", "mirrored", "tilted", "turned", "upturned", "watermarked"]
    pictures = {f"cat-{edit}": EDITS[edit](photo("chelsea")) for edit in edits} | {"cat": photo("chelsea")}
    pictures |= {f"paid-{amount}": receipt(amount) for amount in ("133", "138", "")}
    pictures["paid-133-small"] = receipt("133").reduce(2)
    collection = embedded.create_collection(name, profile)
    collection.add_many({"id": id, "image": jpeg(image)} for id, image in pictures.items())
    collection.wait()
    cats = ["cat", *(f"cat-{edit}" for edit in edits)]
    assert names(collection.find_duplicates()) == [cats, ["paid-133", "paid-133-small"]]


def test_a_filter_hides_both_ends_of_a_pair(album):
    assert names(album.find_duplicates({"owner": "a"})) == [["astronaut", "astronaut-cropped"], GROUPS[1]]
    assert album.find_duplicates({"owner": "b"}) == album.find_duplicates({"owner": "nobody"}) == []


def test_a_page_holds_the_copies_of_its_own_images(store, album):
    request, pages = v1.FindDuplicatesRequest(collection=album.name, limit=3), []
    while not pages or pages[-1].next_page_token:
        pages.append(store.stub.FindDuplicates(request))
        request.page_token = pages[-1].next_page_token
    assert [page.examined for page in pages] == [3, 3, 2]
    assert [names(group.images for group in page.groups) for page in pages] == [GROUPS[:1], GROUPS[1:], GROUPS[2:]]


@pytest.mark.parametrize("bad", [{"limit": -1}, {"limit": 1001}, {"page_token": "?"}])
def test_a_bad_page_is_refused(store, album, bad):
    with pytest.raises(regionseek.InvalidArgument):
        store.stub.FindDuplicates(v1.FindDuplicatesRequest(collection=album.name, **bad))


def test_a_classic_profile_names_one_that_can(photos):
    with pytest.raises(regionseek.InvalidArgument, match=r"'classic-firm' cannot find duplicates.*'dinov2'"):
        photos.find_duplicates()


def test_pages_that_run_out_of_time_are_joined_and_report_progress(own, monkeypatch):
    monkeypatch.setattr(duplicates, "_PAGE_SECONDS", 0)
    steps = []
    assert names(own.find_duplicates(progress=lambda *step: steps.append(step))) == GROUPS
    assert steps == [(done, 8) for done in range(1, 9)]


def test_deleted_and_replaced_images_leave_their_groups(own):
    own.delete("astronaut-cropped")
    own.add(picture(), id="coffee-rough")
    own.wait()
    assert names(own.find_duplicates()) == [["astronaut", "astronaut-small"], GROUPS[1]]


def test_crowds_of_equal_files_are_joined_with_each_other(own):
    crowds = (jpeg(photo("rocket")), jpeg(photo("rocket").crop((30, 20, 600, 400))))
    own.add_many({"id": f"rocket-{number}", "image": crowds[number % 2]} for number in range(24))
    own.wait()
    assert [len(group) for group in own.find_duplicates()] == [3, 2, 2, 25]


def test_a_codebook_changes_nothing_and_look_alikes_stay_apart(own, sample):
    own.add_folder(sample[0])  # the same few things, pasted on the same few backgrounds
    own.wait()
    assert own.status().codebook_version
    assert names(own.find_duplicates()) == GROUPS


def test_a_key_sees_only_copies_within_its_filter(tmp_path):
    with serving(tmp_path, admin_key=ADMIN_KEY) as server:
        stock(server.store.create_collection("album"))
        key = server.store.create_key("read", where={"owner": "a"})
        answer = server.client("album", key.secret).post("/duplicates", json={}).json()
    assert [[image["id"] for image in group["images"]] for group in answer["groups"]] == [GROUPS[0][:2], GROUPS[1]]


def test_the_command_prints_a_table_or_json(tmp_path, capsys):
    with regionseek.open(tmp_path) as store:
        stock(store.create_collection("album"))

    def run(*arguments):
        assert main(["duplicates", "--store", str(tmp_path), *arguments]) == 0
        return capsys.readouterr().out

    assert [line.split() for line in run().splitlines()[:2]] == [["group", "id", "size"], ["1", "astronaut", "512x512"]]
    listed = json.loads(run("--json"))["groups"][2][1]
    assert (listed["id"], listed["width"], listed["height"]) == ("coffee-rough", 600, 400)
    assert run("--where", '{"owner": "b"}') == "No duplicates.\n"
