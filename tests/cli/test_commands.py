import json
import signal
import subprocess
import sys

import pytest
from PIL import Image

import regionseek
from regionseek.cli.main import main
from tests.pictures import picture
from tests.waiting import eventually


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "in").mkdir()
    for number, name in enumerate(["a.png", "b.png", "[red]c[red].png"]):
        (tmp_path / "in" / name).write_bytes(picture(number))
    (tmp_path / "in/broken.jpg").write_bytes(picture(kind="JPEG")[:700])
    (tmp_path / "in/\x1b[2Jclip.mov").touch()
    return tmp_path / "in"


@pytest.fixture(params=["--store", "--server"])
def run(request, tmp_path, capsys, name, folder):
    """Runs a command on a collection that holds the folder, and gives what it printed."""
    place = tmp_path / "store" if request.param == "--store" else request.getfixturevalue("cluster").address

    def command(*arguments, status=0, named=True):
        where = [request.param, str(place), *(["-c", name] if named else [])]
        assert main([*map(str, arguments), *where]) == status
        printed = capsys.readouterr()
        return printed.err if status else json.loads(printed.out) if "--json" in arguments else printed.out

    command.added = command("add", folder, "--profile", "classic-firm", "--metadata", '{"set": 1}')
    return command


def test_add_ends_with_counts_and_reasons(run, folder):
    counts, skipped, failed = run.added.splitlines()
    assert counts == "3 added, 0 unchanged, 1 skipped, 1 failed"
    assert skipped == r"  skipped 1 (video): \x1b[2Jclip.mov"
    assert failed.startswith("  failed broken.jpg: ") and "truncated" in failed
    (folder / "b.png").unlink()
    again = run("add", folder, "--prune", "--json")
    assert [again[count] for count in ("added", "unchanged", "pruned", "failed")] == [0, 2, 1, 1]


def test_search_prints_a_table_json_and_a_sheet(run, folder, tmp_path):
    heading, best, *others = run("search", folder / "[red]c[red].png").splitlines()
    assert (heading.split()[:2], "[red]c[red].png" in best.split(), len(others)) == (["#", "score"], True, 2)
    hits = run("search", "--id", "a.png", "--box", "0.1,0.1,0.9,0.9", "--json", "--sheet", tmp_path / "sheet.png")[
        "hits"
    ]
    assert [(hit["metadata"], hit["matches"][0]["part"]) for hit in hits] == [({"set": 1}, 0)] * 2
    sheet = Image.open(tmp_path / "sheet.png")
    for cell in range(3):
        pixels = sheet.crop((cell * sheet.width // 3, 0, (cell + 1) * sheet.width // 3, sheet.height)).getcolors(10**6)
        assert (255, 212, 0) in [colour for _, colour in pixels]
    assert len(run("search", "--id", "a.png", "--irrelevant", "b.png", "--json")["hits"]) == 1


def test_images_are_listed_changed_and_deleted(run, folder):
    assert run("add", folder / "a.png", "--id", "copy") == "1 added, 0 unchanged, 0 skipped, 0 failed\n"
    assert run("update", "b.png", "--set", '{"year": 2025}', "--remove", "set", "--json") == {"year": 2025}
    assert [image["id"] for image in run("list", "--where", '{"year": {"$gt": 2000}}', "--json")] == ["b.png"]
    assert run("show", "copy", "--json")["width"] == 64
    assert run("delete", "copy", "b.png") == "2 deleted\n"
    assert (run("list", "--count"), run("retry")) == ("2\n", "1 retried, 1 failed\n")


def test_add_replaces_a_picture_or_undoes_a_delete_only_when_told_to(run, folder, tmp_path, monkeypatch):
    for number, card in enumerate(("first", "second")):
        (tmp_path / card).mkdir()
        (tmp_path / card / "IMG_1.png").write_bytes(picture(number, size=(70 + number, 50)))
    monkeypatch.chdir(tmp_path / "first")
    assert [run("add", "IMG_1.png")[:20] for _ in range(2)] == ["1 added, 0 unchanged", "0 added, 1 unchanged"]
    monkeypatch.chdir(tmp_path / "second")
    run("add", "IMG_1.png", status=1)
    assert run("show", "IMG_1.png", "--json")["width"] == 70
    run("add", "IMG_1.png", "--replace")
    assert run("show", "IMG_1.png", "--json")["width"] == 71
    run("delete", "a.png")
    assert "skipped 1 (deleted from the collection): a.png" in run("add", folder)
    assert run("add", folder, "--again", "--exclude", "broken.*").startswith("1 added, 2 unchanged, 2 skipped")


def test_a_folder_is_added_to_the_collection_that_it_feeds(run, folder, name):
    run("collection", "create", f"{name}-other", "--profile", "classic-firm", named=False)
    (folder / "b.png").rename(folder / "c.png")
    assert run("add", folder, "--json", named=False)["moved"] == 1


def test_metadata_is_updated_in_bulk_counted_and_sorted(run):
    ids = [image["id"] for image in run("list", "--json")]
    assert run("update", "--where", '{"$id": {"$exists": true}}', "--add", '{"tags": "a"}') == "4 updated\n"
    assert run("facets", "tags", "--json") == [{"value": "a", "count": len(ids)}]
    assert {"name": "tags", "types": ["text"]} in run("fields", "--json")
    assert [image["id"] for image in run("list", "--order-by", "tags", "--descending", "--json")] == ids[::-1]
    assert all(field["regions"] for field in run("show", ids[0], "--vectors", "--json")["vectors"].values())
    assert run("sessions", "--json") == []


def test_metadata_is_imported_from_a_csv(run, tmp_path):
    (tmp_path / "table.csv").write_text("file;year\nA.PNG;2024\ntypo.png;1\n")
    assert run("import", tmp_path / "table.csv") == "1 updated, 1 unknown\n"
    assert run("show", "a.png", "--json")["metadata"] == {"set": 1, "year": 2024}


def test_status_shows_the_backlog_failures_shards_and_codebook(run):
    text, [status] = run("status"), run("status", "--json")
    assert all(part in text for part in ("3 ready, 1 failed, 0 pending", "broken.jpg", "shard 0", "codebook"))
    assert (status["ready"], list(status["failures"]), status["shards"][0]["lag"] >= 0) == (3, ["broken.jpg"], True)


def test_collections_are_reindexed_listed_and_deleted(run, name):
    assert run("collection", "reindex", "classic-drm") == "3 ready, 1 failed\n"
    assert {"name": name, "profile": "classic-drm", "images": 3} in run("collection", "list", "--json", named=False)
    run("collection", "delete", name, named=False)
    assert "no collection" in run("list", status=1)


def test_errors_are_one_line_that_says_what_to_do(run, folder):
    assert "pixels" in run("search", "--id", "a.png", "--box", "10,10,50,50", status=1)
    assert "no image 'typo'" in run("delete", "typo", status=1)
    assert "either ids or a filter" in run("delete", status=1)
    assert "does not exist" in run("add", folder / "typo", status=1)
    assert ".png or .jpg" in run("search", "--id", "a.png", "--sheet", "sheet.what", status=1)


def test_reading_commands_create_no_store(tmp_path, capsys):
    assert main(["status", "--store", str(tmp_path / "typo")]) == 1
    assert ("regionseek add" in capsys.readouterr().err, (tmp_path / "typo").exists()) == (True, False)


def test_add_goes_on_after_ctrl_c(tmp_path):
    (tmp_path / "in").mkdir()
    for number in range(400):
        (tmp_path / f"in/{number}.jpg").write_bytes(picture(number, size=(400, 300), kind="JPEG"))
    command = [sys.executable, "-m", "regionseek", "add", tmp_path / "in", "--store", tmp_path / "store", "--json"]
    with regionseek.open(tmp_path / "store", workers=0) as store:
        photos = store.create_collection("photos", "classic-irurf")
        interruptible = {"preexec_fn": lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)}
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, **interruptible) as first:
            eventually(photos.count)
            first.send_signal(signal.SIGINT)
            assert "run the same command" in first.stderr.read()
        done = photos.count()
    assert (first.returncode, done < 400) == (130, True)
    counts = json.loads(subprocess.run(command, check=True, capture_output=True).stdout)
    assert (counts["added"] + counts["unchanged"], counts["unchanged"] >= done) == (400, True)


def test_import_and_help_load_no_numeric_library():
    script = "import sys; from regionseek.cli.main import parser; parser().format_help(); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], check=True, capture_output=True, text=True).stdout.split()
    assert not {"numpy", "numba", "faiss", "onnxruntime", "PIL", "sqlalchemy", "grpc"} & set(loaded)
