from tests.pictures import picture
from tests.serving import serving


def test_replace_false_protects_an_image_from_a_put_and_from_a_form(tmp_path):
    with serving(tmp_path, workers=0) as server:
        photos = server.store.create_collection("photos", "classic-firm")
        photos.add(picture(), "a.png", {"first": True})
        api = server.client("photos")
        refused = api.put("/image", params={"id": "a.png", "replace": "false"}, data=picture(1))
        assert (refused.status_code, refused.json()["kind"]) == (409, "AlreadyExists")
        files = [("images", (name, picture(2))) for name in ("a.png", "b.png")]
        results = api.post("/images", data={"replace": "false"}, files=files).json()["results"]
        assert [each["outcome"] for each in results] == ["OUTCOME_REFUSED", "OUTCOME_APPLIED"]
        assert photos.get("a.png").metadata == {"first": True}
