"""Format version 2: the changes to collections, images and keys."""

import time
import uuid
from typing import Any

import sqlalchemy as sa
from alembic import op

from regionseek_core import filters, v1
from regionseek_core.catalog import attributes, id_prefixes, image_metadata
from regionseek_core.file_identity import Stamp
from regionseek_core.filter_forms import is_vacuous
from regionseek_core.text import normalised

Name = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")


def upgrade() -> None:
    _change_collections()
    _change_images()
    _add_absences()
    _add_folders()
    _change_keys()
    _compose_ids()
    _withhold_replaced_pictures()


def _required(name: str, kind: Any, default: Any = None) -> sa.Column[Any]:
    return sa.Column(name, kind, nullable=False, server_default=default)


def _partial(condition: str) -> dict[str, Any]:
    return {"sqlite_where": sa.text(condition), "postgresql_where": sa.text(condition)}


def _run(statement: str, values: Any = None) -> sa.CursorResult[*tuple[Any, ...]]:
    return op.get_bind().execute(sa.text(statement), values)


def _new_content_columns() -> list[sa.Column[Any]]:
    no_bytes = sa.text("x''" if op.get_bind().dialect.name == "sqlite" else "''")
    return [
        _required("sidecars", sa.LargeBinary, no_bytes),
        _required("lane", Name, ""),
        _required("next_digest", sa.Text, ""),
        sa.Column("next_metadata", sa.LargeBinary),
        _required("reembedding", sa.Boolean, sa.false()),
        sa.Column("picture", Name),
        _required("pixels", sa.Text, ""),
        sa.Column("tags", sa.LargeBinary),
    ]


def _change_collections() -> None:
    op.add_column("collections", _required("id", Name, ""))
    op.execute("UPDATE collections SET id = key")
    op.create_index("collections_by_size", "collections", ["ready"])
    op.create_index("collections_dropped", "collections", ["key"], **_partial("coalesce(name, succeeds) IS NULL"))
    op.create_index("sources_by_collection", "sources", ["collection"])


def _change_images() -> None:
    for column in (*_new_content_columns(), sa.Column("composed_id", Name), sa.Column("guarded", sa.LargeBinary)):
        op.add_column("images", column)
    # A bucket's object is identified by its size and ETag, which are its fingerprint.
    op.execute(
        "UPDATE images SET picture = shown, "
        "next_digest = CASE WHEN origin LIKE 's3://%' THEN fingerprint WHEN revision = shown THEN digest ELSE '' END, "
        "digest = CASE WHEN origin LIKE 's3://%' AND revision = shown THEN fingerprint ELSE digest END"
    )
    # A successor's pending image has its predecessor's active revision.
    op.execute(
        "UPDATE images SET picture = revision, reembedding = true "
        "WHERE state = 'pending' AND collection IN (SELECT key FROM collections WHERE succeeds IS NOT NULL)"
    )
    op.create_index("images_by_picture", "images", ["picture"])
    op.create_index("images_by_digest", "images", ["collection", "next_digest"])
    op.create_index(
        "images_by_composed_id", "images", ["collection", "composed_id"], **_partial("composed_id IS NOT NULL")
    )
    op.create_index("images_guarded", "images", ["collection", "key"], **_partial("guarded IS NOT NULL"))
    op.drop_index("images_queued", "images")
    op.create_index(
        "images_queued", "images", ["bulk", "collection", "lane", "accepted"], **_partial("state = 'pending'")
    )


def _add_absences() -> None:
    """Also record the files whose images were deleted by hand, so that they stay deleted under any name."""
    texts, names = (
        ("reason", "state", "extracted", "fingerprint", "location", "error", "digest"),
        ("collection", "id", "origin"),
    )
    absences = op.create_table(
        "absences",
        sa.Column("key", Name, primary_key=True),
        *(_required(name, Name) for name in names),
        *(_required(name, sa.Text) for name in texts),
        *(_required(name, sa.LargeBinary) for name in ("metadata", "layout")),
        *(_required(name, sa.Integer) for name in ("width", "height")),
        *(sa.Column(name, Name) for name in ("revision", "shown")),
        _required("since", sa.Double),
        sa.Column("expires_at", sa.Double),
        _required("size", sa.BigInteger),
        *_new_content_columns(),
        sa.Column("features", sa.LargeBinary),
    )
    for name in ("id", "pixels"):
        op.create_index(f"absences_by_{name}", "absences", ["collection", name])
    for name in ("revision", "shown"):
        op.create_index(f"absences_by_{name}", "absences", [name])
    op.create_index("absences_by_digest", "absences", ["collection", "next_digest", "size"])
    op.create_index("absences_by_expiry", "absences", ["expires_at"])
    blank = dict.fromkeys(texts, "") | {"reason": "deleted", "state": "deleted", "since": time.time()}
    blank |= {"metadata": b"", "layout": b"", "width": 0, "height": 0}
    deleted = _run(
        "SELECT collection, id, origin, fingerprint, next_digest FROM images WHERE state = 'deleted' AND origin != '' "
        "AND collection IN (SELECT key FROM collections WHERE name IS NOT NULL)"
    )
    rows = [
        blank | row._asdict() | {"key": uuid.uuid4().hex, "size": Stamp.of(row.fingerprint).size} for row in deleted
    ]
    op.bulk_insert(absences, rows)


def _add_folders() -> None:
    op.create_table("folders", *(sa.Column(name, Name, primary_key=True) for name in ("collection", "origin", "lane")))
    op.create_index("folders_by_origin", "folders", ["origin"])
    op.execute(
        "INSERT INTO folders SELECT DISTINCT collection, origin, '' FROM images WHERE origin != '' "
        "AND origin NOT LIKE 's3://%' AND collection IN (SELECT key FROM collections WHERE name IS NOT NULL)"
    )


def _change_keys() -> None:
    """A key's collection that does not exist may have been deleted, so its grant has lapsed."""
    op.add_column("keys", _required("id_prefix", Name, ""))
    op.create_index("keys_by_id_prefix", "keys", ["id_prefix"])
    grants = op.create_table(
        "grants",
        *(sa.Column(name, Name, primary_key=True) for name in ("key", "name")),
        _required("lapsed", sa.Boolean),
    )
    op.create_index("grants_by_name", "grants", ["name"])
    existing = set(_run("SELECT name FROM collections").scalars())
    for key in map(v1.Key.FromString, _run("SELECT data FROM keys ORDER BY id").scalars().all()):
        op.bulk_insert(
            grants, [{"key": key.id, "name": name, "lapsed": name not in existing} for name in set(key.collections)]
        )
        if is_vacuous(filters.parse(key.where)):
            key.ClearField("where")
        elif key.role == v1.ROLE_WRITE:
            key.id_prefix = id_prefixes.default_for(op.get_bind(), key)
        changed = {"id": key.id, "data": key.SerializeToString(), "prefix": key.id_prefix}
        _run("UPDATE keys SET data = :data, id_prefix = :prefix WHERE id = :id", changed)


def _compose_ids() -> None:
    after = 0
    while rows := _run("SELECT key, id FROM images WHERE key > :after ORDER BY key LIMIT 5000", {"after": after}).all():
        if changed := [
            {"key": key, "form": form} for key, image_id in rows if (form := normalised(image_id)) != image_id
        ]:
            _run("UPDATE images SET composed_id = :form WHERE key = :key", changed)
        after = rows[-1].key


def _withhold_replaced_pictures() -> None:
    """Format 1 showed a picture under its replacement's metadata. Hide those from filtered keys until it is ready."""
    replaced = "SELECT key, collection, metadata, extracted FROM images WHERE shown != revision AND origin = ''"
    for key, collection, stored, extracted in _run(replaced).all():
        both = image_metadata.guarded(stored, extracted, stored, withheld=True) or b""
        values = {"key": key, "collection": collection, "guarded": both}
        _run(
            "UPDATE collections SET change = change + 1, retractions = retractions + 1 WHERE key = :collection", values
        )
        _run(
            "UPDATE images SET next_metadata = metadata, guarded = :guarded, "
            "change = (SELECT change FROM collections WHERE key = :collection) WHERE key = :key",
            values,
        )
        attributes.replace(op.get_bind(), collection, {key: both})
