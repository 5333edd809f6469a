import time
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest

from regionseek import InvalidArgument, Unavailable
from regionseek_core.catalog import collections, engines
from regionseek_core.catalog.database import Database
from tests.infrastructure.pgbouncer import pgbouncer
from tests.waiting import eventually


@pytest.fixture(scope="module")
def url(servers):
    return servers.installation("infrastructure")["REGIONSEEK_DATABASE_URL"]


@pytest.fixture(scope="module", params=["direct", "pgbouncer"])
def catalog(request, url, tmp_path_factory):
    if request.param == "pgbouncer":
        process, url = pgbouncer(tmp_path_factory.mktemp("pgbouncer"), url)
        request.addfinalizer(process.stop)
        process.start().wait_until_ready()
    catalog = Database(url)
    catalog.migrate()
    yield catalog
    catalog.close()


def create(catalog, name):
    with catalog.write() as tx:
        collections.create(tx, "classic-firm", "1", name=name)
        return collections.named(tx, name).key


def lock(catalog, key, named=True):
    with catalog.write(key if named else "") as tx:
        return collections.keyed(tx, key, lock=True).key


def test_repeated_statements_work_from_many_connections(catalog, name):
    """psycopg would prepare a statement on its sixth use, on a server connection that PgBouncer then swaps."""
    key = create(catalog, name)
    with ThreadPoolExecutor(4) as threads:
        assert set(threads.map(lambda _: lock(catalog, key, named=False), range(60))) == {key}
    with catalog.read() as db:
        assert db.exec_driver_sql("SHOW lock_timeout").scalar() == "0"  # nothing is left for the next client


def test_a_silent_writer_loses_its_lock_and_its_changes(catalog, name, monkeypatch):
    key = create(catalog, name)
    with pytest.raises(Unavailable), ThreadPoolExecutor(1) as threads, monkeypatch.context() as patched:
        patched.setattr(engines, "IDLE_SECONDS", 0.5)
        with catalog.write(key) as tx:
            patched.undo()
            collections.change(tx, key, name="renamed")
            assert threads.submit(lock, catalog, key).result(20) == key
    with catalog.read() as db:
        assert collections.keyed(db, key).name == name


def test_a_patient_transaction_may_be_silent(catalog, name, monkeypatch):
    key = create(catalog, name)
    monkeypatch.setattr(engines, "IDLE_SECONDS", 0.05)
    with catalog.frozen() as moment, catalog.write(patient=True) as tx:
        time.sleep(0.2)
        assert collections.keyed(tx, key) == collections.keyed(moment, key)


def test_a_wait_for_another_programs_lock_ends(catalog, url, name, monkeypatch):
    key = create(catalog, name)
    monkeypatch.setattr(engines, "LOCK_SECONDS", 0.2)
    with psycopg.connect(url) as other:
        other.execute("SELECT 1 FROM collections WHERE key = %s FOR UPDATE", [key])
        with pytest.raises(Unavailable, match="locked"):
            lock(catalog, key)
    assert lock(catalog, key) == key


@pytest.mark.parametrize("catalog", ["direct"], indirect=True)
@pytest.mark.parametrize(("named", "in_server"), [(True, 2), (False, 16)])
def test_a_locked_collections_waiters_leave_connections_for_the_others(catalog, url, name, named, in_server):
    stuck, free = create(catalog, name), create(catalog, f"{name}-free")

    def waiting_in_server():
        with catalog.read() as db:
            return db.exec_driver_sql("SELECT count(*) FROM pg_stat_activity WHERE wait_event_type = 'Lock'").scalar()

    with ThreadPoolExecutor(40) as threads, psycopg.connect(url) as other:
        other.execute("SELECT 1 FROM collections WHERE key = %s FOR UPDATE", [stuck])
        waiters = [threads.submit(lock, catalog, stuck, named) for _ in range(40)]
        eventually(lambda: waiting_in_server() == in_server, 20)
        if named:
            assert lock(catalog, free) == free
        assert not any(waiter.done() for waiter in waiters)
    assert {waiter.result() for waiter in waiters} == {stuck}


@pytest.mark.parametrize("given", ["mysql://a:hidden@b/c", "a:hidden@b/c", "postgresql://a:hidden@b:port/c"])
def test_a_bad_url_is_named_without_its_password(given):
    with pytest.raises(InvalidArgument, match="REGIONSEEK_DATABASE_URL") as raised:
        Database(given)
    assert "hidden" not in str(raised.value)
