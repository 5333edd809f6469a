"""Format version 2: sessions and the feedback log refer to pictures, and codebooks are keyed by field."""

import time
from typing import Any

import sqlalchemy as sa
from alembic import op

from regionseek_core import v1
from regionseek_core.catalog.feedback_log import scope_of

Name = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")
_SOURCES = {"whole": "picture", "boxes": "box", "text": "words"}
_CODEBOOK_NAMES = {
    "space/": "projection/",
    "scene_": "global_",
    "_landmarks": "_centroids",
    "quantizers/regions/": "quantizers/region/",
    "quantizers/scenes/": "quantizers/global/",
}
# A deleted image has no picture token. This one matches none, and lets the purge find what mentions it.
_PICTURE = "CASE WHEN m.deleted_at IS NULL AND i.picture IS NOT NULL THEN i.picture ELSE 'gone-' || m.image END"


def upgrade() -> None:
    _key_codebooks_by_field()
    _extend_log()
    for session in _run("SELECT id FROM sessions").scalars().all():
        _convert_session(session)
    op.drop_index("sessions_unlogged", "sessions")
    op.execute("ALTER TABLE sessions DROP COLUMN lesson")
    for session, record in _run("SELECT session, record FROM log").all():
        renamed = _renamed(record, {"scenes": "global_embeddings"})
        _run("UPDATE log SET record = :record WHERE session = :session", record=renamed, session=session)
    _key_traces_by_picture()


def _run(statement: str, **values: Any) -> sa.CursorResult[*tuple[Any, ...]]:
    return op.get_bind().execute(sa.text(statement), values)


def _renamed(data: bytes, names: dict[str, str], prefix: str = "") -> bytes:
    converted = v1.Arrays()
    for name, array in v1.Arrays.FromString(data).named.items():
        for old, new in names.items():
            name = name.replace(old, new)
        converted.named[prefix + name].CopyFrom(array)
    return converted.SerializeToString()


def _key_codebooks_by_field() -> None:
    """Each profile of format 1 has one field, which bears its name. Snapshots are rebuilt under the new names."""
    one = "WHERE collection = :key AND version = :version"
    listed = _run("SELECT key, version, profile FROM codebooks JOIN collections ON key = collection").all()
    for key, version, profile in listed:
        data = _run(f"SELECT data FROM codebooks {one}", key=key, version=version).scalar_one()
        data = _renamed(data, _CODEBOOK_NAMES, f"{profile}/")
        _run(f"UPDATE codebooks SET data = :data {one}", data=data, key=key, version=version)
    # Format 1 clustered smoothed vectors. Its deep codebooks still serve, until the ones that this makes due arrive.
    op.execute("UPDATE collections SET turnover = codebook_images WHERE profile IN ('dinov2', 'siglip2')")
    op.execute("INSERT INTO garbage (token) SELECT token FROM snapshots")
    op.execute("DELETE FROM snapshots")


def _extend_log() -> None:
    op.add_column("log", sa.Column("scope", Name, nullable=False, server_default=""))
    op.add_column("log", sa.Column("data", sa.LargeBinary()))
    op.add_column("log", sa.Column("picture", sa.LargeBinary()))
    op.add_column("log", sa.Column("stale", sa.Boolean(), nullable=False, server_default=sa.false()))
    op.drop_index("log_by_method", "log")
    op.create_index("log_by_scope", "log", ["collection", "scope", "method", "logged_at"])
    op.create_index(
        "log_stale", "log", ["collection"], sqlite_where=sa.text("stale"), postgresql_where=sa.text("stale")
    )


def _convert_session(session: str) -> None:
    """The two formats' messages share their field numbers, so an old session parses as a new one."""
    row = _run(
        "SELECT s.*, c.profile, c.profile_version, k.data AS api_key FROM sessions s "
        "JOIN collections c ON c.key = s.collection LEFT JOIN keys k ON k.id = s.owner WHERE s.id = :id",
        id=session,
    ).first()
    if row is None:
        return
    state = v1.StoredSession.FromString(row.data)
    state.profile, state.profile_version = row.profile, row.profile_version
    mentioned = (
        f"SELECT i.id, {_PICTURE} AS picture FROM mentions m JOIN images i ON i.key = m.image WHERE m.session = :id"
    )
    pictures = {each.id: each.picture for each in _run(mentioned, id=session)}
    state.example = pictures.get(state.search.image_id, "")
    for judgement in (judgement for each in state.rounds for judgement in each.judgements):
        judgement.picture = pictures.get(judgement.picture, "")
    _split_query(state)
    _run("UPDATE sessions SET data = :data WHERE id = :id", data=state.SerializeToString(), id=session)
    if row.lesson is not None:  # finished, and not yet taken into the log
        values = {"id": session, "key": row.collection, "method": state.search.method, "record": row.lesson}
        columns = "session, collection, method, record, uses, logged_at"
        _run(f"INSERT INTO log ({columns}) VALUES (:id, :key, :method, :record, 0, :now)", now=time.time(), **values)
    if row.api_key:
        state.scope.CopyFrom(v1.Key.FromString(row.api_key).where)
    values = {"data": state.SerializeToString(), "picture": row.picture, "scope": scope_of(state.scope)}
    _run("UPDATE log SET data = :data, picture = :picture, scope = :scope WHERE session = :id", id=session, **values)


def _split_query(state: v1.StoredSession) -> None:
    """Format 1 kept the unwanted boxes' vectors among the wanted ones' arrays."""
    [wanted] = state.parts
    wanted.source, arrays = _SOURCES[wanted.source], wanted.embedding.named
    if "unwanted" in arrays:
        unwanted, count = state.parts.add(source="box", unwanted=True).embedding.named, arrays["unwanted"].shape[0]
        unwanted["scene"].CopyFrom(arrays["scene"])
        unwanted["regions"].CopyFrom(arrays["unwanted"])
        unwanted["areas"].CopyFrom(v1.Array(dtype="<f4", shape=[count], data=bytes(4 * count)))
        del arrays["unwanted"]


def _key_traces_by_picture() -> None:
    op.add_column("backgrounds", sa.Column("picture", Name))
    op.execute("UPDATE backgrounds SET picture = (SELECT picture FROM images WHERE key = backgrounds.image)")
    op.drop_index("backgrounds_by_image", "backgrounds")
    op.create_index("backgrounds_by_picture", "backgrounds", ["picture"])
    op.execute(
        f"CREATE TABLE converted AS SELECT m.session, {_PICTURE} AS picture, m.wanted, m.deleted_at "
        "FROM mentions m LEFT JOIN images i ON i.key = m.image"
    )
    op.drop_table("mentions")
    op.create_table(
        "mentions",
        sa.Column("session", Name, primary_key=True),
        sa.Column("picture", Name, primary_key=True),
        sa.Column("wanted", sa.Boolean(), nullable=False),
        sa.Column("deleted_at", sa.Double()),
    )
    op.execute("INSERT INTO mentions SELECT * FROM converted")
    op.drop_table("converted")
    op.create_index("mentions_by_picture", "mentions", ["picture"])
    deleted = sa.text("deleted_at IS NOT NULL")
    op.create_index("mentions_of_deleted", "mentions", ["deleted_at"], sqlite_where=deleted, postgresql_where=deleted)
