"""What the web page is told about its key, the server's folder, downloads and finished sessions."""

from regionseek_core.models import downloads
from tests.pictures import fill
from tests.serving import ADMIN_KEY


def test_a_collection_says_what_the_key_may_do_and_only_an_admin_learns_the_folders_path(guarded, name):
    collection = guarded.store.create_collection(name, "classic-firm")
    secrets = {
        "admin": ADMIN_KEY,
        "read": guarded.store.create_key("read").secret,
        "write": guarded.store.create_key("write", collections=[name], where={"tenant": name}).secret,
    }

    def told(role):
        return guarded.client(name, secrets[role]).get("").json()

    assert [(told(role)["role"], told(role)["idPrefix"], told(role)["followed"]) for role in secrets] == [
        ("ROLE_ADMIN", "", False),
        ("ROLE_READ", "", False),
        ("ROLE_WRITE", f"{name}/", False),
    ]
    guarded.gateway.followed[collection.id] = "/home/private is not a folder."
    assert told("admin")["folderProblem"] == "/home/private is not a folder."
    assert told("write")["followed"] and told("write")["folderProblem"] and "private" not in str(told("write"))
    guarded.store.delete_collection(name)
    guarded.store.create_collection(name, "classic-firm")
    assert (told("admin")["followed"], told("admin")["folderProblem"]) == (False, "")


def test_a_read_key_sees_a_download_while_it_runs(guarded, tmp_path, monkeypatch):
    api, seen = guarded.client(key=guarded.store.create_key("read", collections=["any"]).secret), []

    def read_range(url, start, end):
        yield b"abc"
        seen.extend(api.get("/v1/downloads").json()["downloads"])
        yield b"de"

    monkeypatch.setattr(downloads, "read_range", read_range)
    downloads.download("a model", "unused", 0, 5, b"", tmp_path / "model")
    assert seen == [{"name": "a model", "doneBytes": "3", "totalBytes": "5"}]
    assert api.get("/v1/downloads").json() == {"downloads": []}


def test_finishing_says_whether_the_session_was_logged_also_when_repeated(server, name):
    discs, api = fill(server.store.create_collection(name, "classic-drm"), 6), server.client(name)
    for forget in (True, False):
        session = discs.start_session(image_id="0")
        session.feedback(relevant=["1", "2"], irrelevant=["3"])
        for _ in range(2):
            assert api.post(f"/sessions/{session.id}/finish", json={"forget": forget}).json() == {"logged": not forget}
    server.store.delete_collection(name)
