"""The cluster's commands: `run` and `migrate`."""

import argparse

from regionseek.cli import options as shared

SERVICES = ("gateway", "ingestion", "indexing", "clustering", "matching", "prediction", "worker")


def register(commands: shared.Commands) -> None:
    parser = shared.command(
        commands, "run", "run one of the cluster's services, set up by REGIONSEEK_* variables", _run
    )
    parser.add_argument("service", choices=SERVICES, help="the worker is Celery's, and learns codebooks")
    shared.command(commands, "migrate", "create or upgrade the cluster's catalog and bucket", _migrate)


def _run(options: argparse.Namespace) -> None:
    from regionseek_services.settings import Settings
    from regionseek_services.wiring import cluster

    cluster.run(options.service, Settings.for_service(options.service))


def _migrate(options: argparse.Namespace) -> None:
    from regionseek_services.settings import Settings
    from regionseek_services.wiring.storage import connect_storage

    storage = connect_storage(Settings.load(), migrate=True)
    print(f"The catalog has format version {storage.catalog.format_version()}.")
