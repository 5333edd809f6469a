"""`regionseek status`."""

import argparse

from regionseek.cli import options as shared
from regionseek.cli import output
from regionseek.cli.events import health, webhook_json
from regionseek_core import v1


def register(commands: shared.Commands) -> None:
    shared.store_command(commands, "status", "show each collection's backlog, failures, shards and codebook", _run)


def _run(options: argparse.Namespace) -> None:
    with shared.open_store(options) as store:
        chosen = [store.get_collection(options.collection)] if options.collection else store.list_collections()
        statuses = [collection.status() for collection in chosen]
    if options.json:
        output.print_json([_json(status) for status in statuses])
    else:
        print("\n\n".join("\n".join(map(output.printable, _lines(status))) for status in statuses) or "No collections.")


def _json(status: v1.CollectionStatus) -> dict[str, object]:
    # Protobuf's own JSON would give the counts as strings.
    counts = ("ready", "pending", "failed", "oldest_pending_seconds", "problem", "logged_sessions", "next_profile")
    return {
        "name": status.collection.name,
        "profile": status.collection.profile,
        **{name: getattr(status, name) for name in counts},
        "failures": {image.id: image.error for image in status.failures},
        "shards": [{name: getattr(shard, name) for name in shard.DESCRIPTOR.fields_by_name} for shard in status.shards],
        "codebook": {"version": status.codebook_version, "clusters": status.codebook_clusters},
        "job": status.job if status.HasField("job") else None,
        "webhooks": [*map(webhook_json, status.webhooks)],
    }


def _lines(status: v1.CollectionStatus) -> list[str]:
    waited = f", the oldest for {status.oldest_pending_seconds:,.0f} s" if status.pending else ""
    codebook = f"version {status.codebook_version}, {status.codebook_clusters:,} clusters"
    lines = [
        f"{status.collection.name} ({status.collection.profile})",
        f"  images    {status.ready:,} ready, {status.failed:,} failed, {status.pending:,} pending{waited}",
        *([f"  problem   {status.problem}"] if status.problem else []),
        *([f"  reindex   into {status.next_profile}, {status.reindexed:,} done"] if status.next_profile else []),
        *(f"  failed    {image.id}: {image.error}" for image in status.failures),
        *(f"  shard {shard.shard:<3} {_shard(shard)}" for shard in status.shards),
        *(f"  webhook   {webhook.id} {health(webhook)}" for webhook in status.webhooks),
        f"  codebook  {codebook if status.codebook_version else 'none'}",
    ]
    if status.HasField("job"):
        job, state = status.job, v1.JobState.Name(status.job.state).removeprefix("JOB_STATE_").lower()
        detail = f", {job.progress:.0%}" if job.state == v1.JOB_STATE_RUNNING else f": {job.error}" if job.error else ""
        lines.append(f"  last job  {job.optimiser}, {state}{detail}")
    return [*lines, f"  log       {status.logged_sessions:,} sessions"]


def _shard(shard: v1.ShardStatus) -> str:
    if shard.loaded:
        return f"{shard.images:,} images, {shard.lag:,} changes behind"
    return shard.error or "not loaded"
