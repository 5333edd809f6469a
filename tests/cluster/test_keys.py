from urllib.parse import urlsplit

import grpc
import pytest

import regionseek
from deploy.local.process import free_port
from regionseek_core import v1
from regionseek_core.rpc.stubs import descriptor_of
from tests.cluster.inspecting import query
from tests.pictures import fill, ids, picture
from tests.serving import Client
from tests.waiting import eventually

ADMIN = "the-first-admin-key"
BOX = [(0.2, 0.2, 0.8, 0.8)]
CALLS = {method.name: method for method in descriptor_of(v1.GatewayService).methods}


@pytest.fixture(scope="module")
def address(small):
    port = free_port()
    gateway = small.add("guarded", "gateway", port=port, http_port=free_port(), admin_key=ADMIN)
    gateway.start().wait_until_ready()
    yield f"127.0.0.1:{port}"
    small.processes.pop("guarded").stop()
    query(small, "DELETE FROM keys RETURNING id")


@pytest.fixture(scope="module")
def admin(address):
    with regionseek.connect(address, ADMIN) as store:
        fill(store.create_collection("tenants", "classic-drm"), 20, metadata=lambda n: {"tenant": "ab"[n % 2], "n": n})
        store.create_collection("private", "classic-drm")
        yield store


@pytest.fixture
def holder(admin, address):
    return lambda *role, **limits: regionseek.connect(address, admin.create_key(*role, **limits).secret)


@pytest.fixture
def tenant(holder):
    """Sees the even ids."""
    return holder("write", collections=["tenants"], where={"tenant": "a"}).get_collection("tenants")


def attempt(store, name, collection="tenants"):
    request = getattr(v1, CALLS[name].input_type.name)()
    if hasattr(request, "collection"):
        request.collection = collection
    call = getattr(store.stub, name)
    response = call(iter([request]) if CALLS[name].client_streaming else request)
    return next(response) if CALLS[name].server_streaming else response


@pytest.mark.parametrize("name", CALLS)
def test_no_call_is_answered_without_a_valid_key(address, admin, name):
    revoked = admin.create_key("admin")
    admin.revoke_key(revoked.id)
    for key in (None, "guess", revoked.secret):
        with regionseek.connect(address, key) as store, pytest.raises(regionseek.Unauthenticated):
            attempt(store, name)


def test_each_role_is_refused_the_calls_above_it(holder):
    reading = {"GetCollection", "ListCollections", "GetImage", "ListImages", "CountImages", "GetRendition", "Search"}
    reading |= {"SearchMany", "DescribeImage", "FindDuplicates", "GiveFeedback", "UndoFeedback"} | {
        n for n in CALLS if "Session" in n
    }
    writing = {"AddImages", "StreamImages", "ListFingerprints", "UpdateMetadata", "DeleteImages", "RetryImages", "Wait"}
    reading |= {"ListFacets", "ListFields", "ListEvents", "StreamEvents", "ListDownloads", "ListSavedSearches"}
    writing |= {"UpdateImages", "MatchFiles", "ListFolders", "MoveFolder", "SaveSearch", "DeleteSavedSearch"}
    for store, allowed in ((holder("read"), reading), (holder("write"), reading | writing)):
        for name in CALLS.keys() - allowed:
            with pytest.raises(regionseek.PermissionDenied, match="role"):
                attempt(store, name)
        assert store.create_collection("tenants", exist_ok=True).count()
        with pytest.raises(regionseek.PermissionDenied):
            store.create_collection("new", "classic-drm", exist_ok=True)


def test_a_key_is_refused_every_call_outside_its_collections(holder):
    store = holder("admin", collections=["tenants"])
    assert [each.name for each in store.list_collections()] == ["tenants"]
    for name in CALLS.keys() - {"ListCollections", "ListDownloads"}:
        with pytest.raises(regionseek.PermissionDenied):
            attempt(store, name, "private")
    with pytest.raises(regionseek.PermissionDenied):
        store.get_collection("tenants").add_source("photos")


def test_the_mandatory_filter_binds_searches_lists_and_counts(tenant):
    evens = sorted(map(str, range(0, 20, 2)))
    for where in (None, {"$or": [{"tenant": "b"}, {"n": {"$exists": True}}]}):
        assert sorted(ids(tenant.search(picture(1), where=where))) == ids(tenant.list(where=where)) == evens
        assert sorted(ids(tenant.start_session(picture(1), where=where).hits)) == evens
    assert (tenant.count(), tenant.count(where={"tenant": "b"}), tenant.wait(timeout=60).ready) == (10, 0, 10)


def test_an_image_outside_the_filter_is_as_unknown_as_a_missing_one(tenant):
    session = tenant.start_session(image_id="0")
    describe = tenant._stub.DescribeImage
    paths = [
        tenant.get,
        tenant.preview,
        tenant.delete,
        tenant.retry,
        lambda image_id: tenant.mask(image_id, 0),
        lambda image_id: tenant.update_metadata(image_id, {"tenant": "a"}),
        lambda image_id: tenant.search(image_id=image_id),
        lambda image_id: tenant.search(image_id=image_id, boxes=BOX),
        lambda image_id: tenant.start_session(image_id=image_id),
        lambda image_id: session.feedback(relevant=[image_id]),
        lambda image_id: session.feedback(irrelevant=[image_id]),
        lambda image_id: describe(v1.DescribeImageRequest(collection="tenants", image_id=image_id)),
    ]
    for path in paths:
        with pytest.raises(regionseek.NotFound) as hidden:
            path("1")
        with pytest.raises(regionseek.NotFound) as missing:
            path("X")
        assert str(hidden.value).replace("'1'", "'X'") == str(missing.value)


def test_the_mandatory_filter_binds_writes(admin, tenant):
    for write in (
        lambda: tenant.add(picture(), "mine", {"tenant": "b"}),
        lambda: tenant.add(picture(), "mine"),
        lambda: tenant.add(picture(), "1", {"tenant": "a"}),
        lambda: tenant.update_metadata("0", {"tenant": "b"}),
        lambda: tenant.update_metadata("0", remove=["tenant"]),
    ):
        with pytest.raises(regionseek.PermissionDenied):
            write()
    assert tenant.delete(where={"tenant": "b"}) == tenant.delete("1", version=99) == 0
    assert admin.get_collection("tenants").count() == 20


def test_suggestions_come_only_from_keys_with_the_same_filter(admin, tenant):
    def converse(photos):
        session = photos.start_session(image_id="0", limit=4)
        session.feedback(relevant=["2", "4"])
        return session

    earlier = converse(admin.get_collection("tenants"))
    earlier.feedback(relevant=["1", "3"])
    earlier.feedback(relevant=["5"])
    earlier.finish()
    eventually(lambda: converse(admin.get_collection("tenants")).suggestions)
    own = converse(tenant)
    assert own.suggestions == []
    own.feedback(relevant=["6", "8"])
    own.feedback(relevant=["10"])
    own.finish()
    eventually(lambda: {hit.metadata["tenant"] for hit in converse(tenant).suggestions} == {"a"})


def test_a_session_belongs_to_its_key(holder):
    session = holder("read").get_collection("tenants").start_session(picture())
    other = holder("write")
    for name in [name for name in CALLS if "session_id" in CALLS[name].input_type.fields_by_name]:
        request = getattr(v1, CALLS[name].input_type.name)(collection="tenants", session_id=session.id)
        if name == "SaveSearch":
            request.name = "theirs"
        with pytest.raises(regionseek.NotFound, match="no session"):
            getattr(other.stub, name)(request)
    assert session.hits


def test_only_a_hash_of_a_key_is_stored(admin, small):
    key = admin.create_key("read", "reports")
    assert [each.secret for each in admin.list_keys() if each.name == "reports"] == [""]
    stored = query(small, "SELECT digest, data FROM keys")
    assert not any(key.secret in digest or key.secret.encode() in data for digest, data in stored)
    assert key.secret not in small.processes["guarded"].log.read_text()


def test_once_keys_exist_even_loopback_needs_one(admin, small):
    admin.create_key("read")
    with regionseek.connect(small.address) as store, pytest.raises(regionseek.Unauthenticated):
        store.list_collections()


def test_a_client_cannot_name_the_servers_files(admin):
    request = v1.AddImagesRequest(collection="tenants", images=[v1.NewImage(id="a", path="/etc/hostname")])
    with pytest.raises(regionseek.PermissionDenied, match="bytes"):
        admin.stub.AddImages(request)


@pytest.mark.parametrize("service", ["ingestion", "clustering", "matching", "prediction", "indexing"])
def test_inner_services_accept_only_each_other(small, service):
    variable = "REGIONSEEK_SHARD_ADDRESSES" if service == "indexing" else f"REGIONSEEK_{service.upper()}_ADDRESS"
    described = descriptor_of(getattr(v1, f"{service.title()}Service"))
    with grpc.insecure_channel(small.variables[variable]) as channel:
        for method in described.methods:
            with pytest.raises(grpc.RpcError) as refusal:
                channel.unary_unary(f"/{described.full_name}/{method.name}")(
                    b"", metadata=[("authorization", f"Bearer {ADMIN}")]
                )
            assert refusal.value.code() == grpc.StatusCode.UNAUTHENTICATED


@pytest.fixture
def shared(admin, holder, name):
    """An empty collection as the admin sees it, and a way to make keys for it."""

    def keyed(where, role="write", **options):
        return holder(role, collections=[name], where=where, **options).get_collection(name)

    return admin.create_collection(name, "classic-firm"), keyed


def test_a_key_must_pass_both_the_old_and_the_new_metadata_until_a_replacement_is_ready(shared):
    photos, keyed = shared
    readers = [keyed({"tenant": tenants}, "read") for tenants in ("a", "b", {"$in": ["a", "b"]})]

    def seen():
        for reader in readers:
            assert ids(reader.search(picture())) == ids(reader.list()) + ids(reader.list("failed"))
        return [[hit.metadata["tenant"] for hit in reader.search(picture())] for reader in readers]

    fill(photos, 1, metadata=lambda _: {"tenant": "a"}).add(b"cut short", "0", {"tenant": "b"})
    photos.wait(timeout=60)
    assert seen() == [[], [], ["a"]]
    for reader in readers[:2]:
        with pytest.raises(regionseek.NotFound):
            reader.preview("0")
    photos.add(picture(5), "0", {"tenant": "b"})
    photos.wait(timeout=60)
    assert seen() == [[], ["b"], ["b"]]


def test_a_filtered_key_cannot_block_or_learn_of_another_tenants_ids(shared):
    photos, keyed = shared
    first, second, rest = keyed({"tenant": "a"}), keyed({"tenant": "b"}), keyed({"$not": {"tenant": "b"}})
    for image_id in ("b/live", "b/gone"):
        second.add(picture(), image_id, {"tenant": "b"}, version=1)
    second.delete("b/gone", version=2)
    for intruder in (first, rest):
        assert intruder.delete(["b/live", "b/gone", "b/new"], version=10**12) == 0
        refusals = set()
        for image_id in ("b/live", "b/gone", "b/new"):
            with pytest.raises(regionseek.PermissionDenied) as refusal:
                intruder.add(picture(), image_id, {"tenant": "a"}, replace=False)
            refusals.add(str(refusal.value).replace(image_id, ""))
            with pytest.raises(regionseek.NotFound):
                intruder.update_metadata(image_id, {"x": 1}, version=0)
        assert len(refusals) == 1
    for image_id in ("b/live", "b/gone", "b/new"):
        assert second.add(picture(), image_id, {"tenant": "b"}, version=3).outcome == "applied"
    first.delete("a/late", version=5)
    assert first.add(picture(), "a/late", {"tenant": "a"}, version=4).outcome == "ignored"
    copies = {key.add(picture(7), metadata={"tenant": t}).id for key, t in ((first, "a"), (second, "b"), (photos, "b"))}
    assert len(copies) == 3


@pytest.mark.parametrize(
    ("where", "inside", "outside"),
    [
        ({"tenant": "a"}, {"tenant": ["a"], "tags": ["x", "y"]}, {"tenant": ["a", "b"]}),
        ({"org.id": "a"}, {"org": {"id": "a"}}, {"org": {"id": "a"}, "org.id": "b"}),
        ({"org.id": "a"}, {"org.id": "a"}, {"org": [{"id": "a"}, {"id": "b"}]}),
        ({"$or": [{"tenant": "a"}, {"public": True}]}, {"public": True}, {"public": True, "tenant": "b"}),
        ({"level": {"$gte": 1, "$lte": 3}}, {"level": [1, 3]}, {"level": [0, 9]}),
    ],
)
def test_a_filtered_key_cannot_plant_an_image_in_another_tenants_results(shared, where, inside, outside):
    tenant = shared[1](where, id_prefix="mine/")
    tenant.add(picture(), "mine/1", inside)
    for write in (lambda: tenant.add(picture(), "mine/2", outside), lambda: tenant.update_metadata("mine/1", outside)):
        with pytest.raises((regionseek.PermissionDenied, regionseek.InvalidArgument)):
            write()
    assert tenant.get("mine/1").metadata == inside


def test_keys_with_different_filters_get_disjoint_ids(admin, name):
    def prefix(where, **options):
        return admin.create_key("write", collections=[name], where=where, **options).id_prefix

    assert [prefix({"tenant": "acme"}), prefix({"tenant": "acme"})] == ["acme/"] * 2
    assert prefix({"owner": "acme"}).startswith("~")
    for taken in ("acme/sub/", "ac"):
        with pytest.raises(regionseek.AlreadyExists, match="overlaps"):
            prefix({"tenant": "other"}, id_prefix=taken)


def test_a_filtered_keys_folder_neither_sees_nor_disturbs_anothers_at_the_same_path(shared, tmp_path):
    photos, keyed = shared
    for seed in range(2):
        (tmp_path / f"{seed}.png").write_bytes(picture(seed))
    photos.add_folder(tmp_path, prefix="a/", metadata={"tenant": "b"})
    photos.wait(timeout=60)
    photos.update_metadata("a/0.png", {"secret": True})
    (tmp_path / "0.png").unlink()
    photos.add_folder(tmp_path, prefix="a/", prune=True)
    (tmp_path / "1.png").rename(tmp_path / "3.png")
    (tmp_path / "2.png").write_bytes(picture(0))
    tenant = keyed({"tenant": "a"})
    report = tenant.add_folder(tmp_path, prefix="a/", prune=True, metadata={"tenant": "a"})
    assert (report.added, report.moved, report.pruned) == (["a/2.png", "a/3.png"], {}, [])
    photos.wait(timeout=60)
    assert [image.metadata for image in photos.list()] == [{"tenant": each} for each in "baa"]
    tenant.delete("a/2.png")
    assert tenant.add_folder(tmp_path, prefix="a/", metadata={"tenant": "a"}).added == []


def test_a_key_lapses_with_its_collection_but_outlives_reindexing(admin, holder, name):
    photos = admin.create_collection(name, "classic-firm")
    reader, owner = holder("read", name, [name]), holder("admin", collections=[name])
    photos.reindex("classic-drm")
    photos.wait(timeout=60)
    assert reader.get_collection(name).count() == 0
    admin.delete_collection(name)
    admin.create_collection(name, "classic-firm")
    for store in (reader, owner):
        assert store.list_collections() == []
        with pytest.raises(regionseek.PermissionDenied, match="deleted"):
            store.create_collection(name, exist_ok=True)
    assert [key.lapsed_collections[:] for key in admin.list_keys() if key.name == name] == [[name]]
    admin.delete_collection(name)
    assert owner.create_collection(name, "classic-firm").count() == 0
    with pytest.raises(regionseek.PermissionDenied):
        reader.get_collection(name)


def test_an_unlogged_keys_sessions_stay_out_of_the_feedback_log(admin, holder, name):
    photos = fill(admin.create_collection(name, "classic-drm"), 6)
    for unlogged in (True, False):
        session = holder("read", unlogged=unlogged).get_collection(name).start_session(image_id="0")
        session.feedback(relevant=["1"], irrelevant=["2"])
        session.feedback(relevant=["3"])
        session.finish()
    eventually(lambda: photos.status().logged_sessions)
    assert photos.status().logged_sessions == 1


def test_replicas_make_the_same_urls_and_honour_each_others(small, admin, address):
    key, other = admin.create_key("read", expires_in=600), Client(f"http://127.0.0.1:{small.http_port}")

    def path_from(gateway):
        with regionseek.connect(gateway, key.secret) as store:
            return urlsplit(store.get_collection("tenants").get("0").thumbnail_url).path

    path = path_from(address)
    assert path_from(small.address) in (path, path_from(address))  # URLs are renewed on the hour
    assert other.get(path).content == admin.get_collection("tenants").preview("0", True)
    admin.revoke_key(key.id)
    assert other.get(path).status_code == 403
