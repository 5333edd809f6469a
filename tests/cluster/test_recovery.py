import signal

import regionseek
from regionseek_core import v1
from tests.cluster.inspecting import query, stream, valkey
from tests.pictures import fill, ids, picture
from tests.waiting import eventually


def add(photos, numbers, **options):
    photos.add_many(({"image": picture(n, size=(300, 200)), "id": str(n)} for n in numbers), **options)


def test_a_dead_workers_images_and_messages_are_reclaimed(small, fragile):
    add(fragile, range(90))
    eventually(lambda: query(small, "SELECT 1 FROM images WHERE state = 'pending' AND lessee != ''"))
    small.processes["ingestion"].stop(signal.SIGKILL)
    small.processes["ingestion"].start()
    assert fragile.wait(timeout=90) == regionseek.WaitReport(90, 0, 0, [])
    eventually(lambda: valkey(small).xlen(stream(small, "image-accepted.bulk")) == 0)


def test_work_goes_on_while_redis_is_down_and_after_it_comes_back_empty(servers, small, fragile):
    add(fragile, range(40))
    servers.valkey.stop(signal.SIGKILL)
    try:
        add(fragile, range(40, 50))
        assert fragile.wait(timeout=90).ready == 50
    finally:
        servers.valkey.start().wait_until_ready()
    queue = stream(small, "image-accepted.live")

    def is_consumed():
        fragile.add(picture(), "0")
        return valkey(small).exists(queue) and any(group["entries-read"] for group in valkey(small).xinfo_groups(queue))

    eventually(is_consumed)
    assert fill(fragile, 60, start=50).status().codebook_version == 1


def test_live_adds_go_ahead_of_a_backfill(small, fragile):
    add(fragile, range(400))
    fragile.add(picture(), "live")
    behind = fragile.count("pending")
    eventually(lambda: fragile.get("live").state == "ready")
    [(overtaken,)] = query(
        small,
        "SELECT count(*) FROM images bulk JOIN images live USING (collection) "
        "WHERE live.id = 'live' AND (bulk.state = 'pending' OR bulk.change > live.change)",
    )
    assert overtaken >= behind - 30 > 0
    fragile.wait(timeout=120)


def test_a_codebook_job_survives_a_killed_worker_while_searches_go_on(small, fragile):
    fill(fragile, 300).learn_codebook("mga-published", clusters=400)
    version, worker = fragile.status().codebook_version, small.processes["worker"]
    eventually(lambda: fragile.status().job.state == v1.JOB_STATE_RUNNING)
    worker.stop(signal.SIGKILL)
    worker.start()
    while fragile.status().codebook_version == version:
        assert len(ids(fragile.search(image_id="1", limit=50))) == 50
        assert fragile.status().job.state not in (v1.JOB_STATE_FAILED, v1.JOB_STATE_REJECTED)
    assert (fragile.status().job.attempts, fragile.status().codebook_clusters) == (2, 400)


def test_sessions_go_on_without_the_prediction_service(small, fragile):
    with regionseek.connect(small.address) as store:
        photos = fill(store.create_collection(fragile.name + "-drm", "classic-drm"), 20)
        small.processes["prediction"].stop()

        def converse():
            session = photos.start_session(image_id="0", limit=4)
            session.feedback(relevant=["2", "4"])
            return session

        session = converse()
        session.feedback(relevant=["1", "3"])
        session.feedback(relevant=["5"])
        session.finish()
        assert (len(photos.start_session(image_id="0").hits), photos.status().logged_sessions) == (19, 1)
        small.processes["prediction"].start()
        eventually(lambda: converse().suggestions)
