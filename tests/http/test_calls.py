import base64
import json
from io import BytesIO

import pytest
from PIL import ExifTags, Image

from regionseek_core import v1
from regionseek_core.rpc.stubs import descriptor_of
from regionseek_services.gateway.http.routes import ROUTES
from tests.pictures import ids, picture
from tests.serving import Client

BOX = {"left": 0.1, "top": 0.1, "right": 0.9, "bottom": 0.8}
PNG = {"content-type": "image/png"}


def hit_ids(response):
    assert response.status_code == 200, response.text
    return [hit["id"] for hit in response.json()["hits"]]


def test_every_call_but_the_stream_has_a_route():
    calls = {method.name for method in descriptor_of(v1.GatewayService).methods if not method.client_streaming}
    assert {route.rpc for route in ROUTES} == calls
    assert len({(route.verb, route.path) for route in ROUTES}) == len(ROUTES)


def test_a_picture_finds_the_same_as_json_as_bytes_as_a_form_and_in_python(api, discs):
    query, where = picture(40), {"n": {"$gte": 2}}
    expected = ids(discs.search(query, boxes=[tuple(BOX.values())], where=where, limit=3, exhaustive=True))
    texts = {"boxes": json.dumps([BOX]), "where": json.dumps(where), "limit": "3", "exhaustive": "true"}
    body = {"image": base64.b64encode(query).decode(), "boxes": [BOX], "where": where, "limit": 3}
    assert len(expected) == 3
    assert hit_ids(api.post("/search", json=body)) == expected
    assert hit_ids(api.post("/search", params=texts, data=query, headers=PNG)) == expected
    assert hit_ids(api.post("/search", data=texts, files={"image": query})) == expected


def test_both_spellings_of_a_field_are_read(api):
    assert hit_ids(api.post("/search", json={"image_id": "1"})) == hit_ids(api.post("/search", json={"imageId": "1"}))


@pytest.mark.parametrize("id", ["../x", "a/./b//c/", ".", "..", "猫 & 犬+%2F?#.png", " count "])
def test_any_id_survives_the_round_trip(api, discs, id):
    named = {"id": id}
    added = api.put("/image", params=named | {"metadata": '{"a": 1}', "version": 7}, data=picture(9)).json()
    assert (added["id"], added["outcome"]) == (id, "OUTCOME_APPLIED")
    assert api.post("/wait", json={"seconds": 30}).json()["done"]
    api.patch("/image", json=named | {"set": {"b": [True]}}).raise_for_status()
    image = api.get("/image", params=named).json()
    assert (image["id"], image["metadata"], image["version"]) == (id, {"a": 1, "b": [True]}, "7")
    assert api.get("/rendition", params=named).content == discs.preview(id)
    assert api.post("/images/delete", json={"ids": [id]}).json() == {"count": "1"}


def test_a_form_adds_its_files_by_name_and_refuses_a_bad_one_alone(api, discs):
    files = [("images", (name, picture(n))) for n, name in enumerate(["a/é.png", "x" * 2000, "b.png"])]
    results = api.post("/images", files=files, data={"metadata": '{"shoot": 4}'}).json()["results"]
    assert [result["errorKind"] for result in results] == ["", "InvalidArgument", ""]
    discs.wait(timeout=120)
    assert ids(discs.list(where={"shoot": 4})) == ["a/é.png", "b.png"]


def test_a_listing_is_filtered_and_paged(api):
    query = {"where": '{"n": {"$gt": 2}}', "limit": 2, "state": "IMAGE_STATE_READY"}
    first = api.get("/images", params=query).json()
    last = api.get("/images", params=query | {"pageToken": first["nextPageToken"]}).json()
    assert [image["id"] for image in first["images"] + last["images"]] == ["3", "4", "5"]
    assert last["nextPageToken"] == ""


def test_a_session_takes_feedback_undoes_it_and_finishes(api):
    started = api.post("/sessions", data=picture(40), headers=PNG)
    path, best = f"/sessions/{started.json()['id']}", hit_ids(started)[0]
    assert best not in hit_ids(api.post(f"{path}/feedback", json={"judgements": [{"id": best, "relevant": True}]}))
    assert hit_ids(api.post(f"{path}/undo")) == hit_ids(started)
    assert Image.open(BytesIO(api.get(f"{path}/picture").content)).size == (64, 48)
    assert api.post(f"{path}/finish").json() == {"logged": False}
    assert api.get(path).json()["finished"]


def test_only_a_private_cache_may_keep_a_picture_and_only_under_its_revision(api, discs):
    revision = api.get("/image", params={"id": "1"}).json()["revision"]
    plain, pinned = (api.get("/rendition", params={"id": "1", "revision": each}) for each in (None, revision))
    assert plain.headers["cache-control"] == "private, no-cache"
    assert pinned.headers["cache-control"].startswith("private, max-age=")
    known = {"if-none-match": plain.headers["etag"]}
    assert api.get("/rendition?id=1", headers=known).status_code == 304
    discs.add(picture(50), "1")
    discs.wait(timeout=120)
    replaced = api.get("/rendition", params={"id": "1", "revision": revision}, headers=known)
    assert (replaced.status_code, replaced.headers["cache-control"]) == (200, "private, no-cache")
    discs.delete("1")
    assert api.get("/rendition?id=1", headers={"if-none-match": replaced.headers["etag"]}).status_code == 404


def test_a_mask_is_a_png(api, discs):
    mask = api.get("/rendition?id=1&kind=RENDITION_KIND_MASK&region=0")
    assert (mask.headers["content-type"], mask.content) == ("image/png", discs.mask("1", 0))


def test_no_picture_that_is_served_tells_where_it_was_taken(api, discs):
    exif, photo = Image.Exif(), BytesIO()
    exif.get_ifd(ExifTags.IFD.GPSInfo).update({1: "N", 2: (52.0, 31.0, 12.0)})
    Image.open(BytesIO(picture())).save(photo, "JPEG", exif=exif)
    assert Image.open(photo).getexif().get_ifd(ExifTags.IFD.GPSInfo)
    api.put("/image?id=here", data=photo.getvalue())
    discs.wait(timeout=120)
    files = {"image": photo.getvalue()}
    served = [
        api.get("/rendition?id=here").content,
        api.get("/rendition?id=here&kind=RENDITION_KIND_THUMBNAIL").content,
        api.get(f"/sessions/{api.post('/sessions', files=files).json()['id']}/picture").content,
        base64.b64decode(api.post("/describe", files=files).json()["preview"]),
    ]
    assert [dict(Image.open(BytesIO(each)).getexif()) for each in served] == [{}] * 4


def test_the_clusters_gateway_answers_http_too(cluster, remote, name):
    photos = remote.create_collection(name, "classic-firm")
    api = Client(f"http://127.0.0.1:{cluster.http_port}/v1/collections/{name}")
    for number in range(4):
        api.put(f"/image?id={number}", data=picture(number)).raise_for_status()
    assert photos.wait(timeout=120).ready == 4
    assert hit_ids(api.post("/search", json={"imageId": "0"})) == ids(photos.search(image_id="0"))
    remote.delete_collection(name)
