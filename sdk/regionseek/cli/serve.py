"""`regionseek serve`."""

import argparse
import os
import sys
import threading
from contextlib import ExitStack
from pathlib import Path

from regionseek import Collection, Error, InvalidArgument, NotFound, Store
from regionseek.cli import options as shared
from regionseek.cli import output

_HITS_SHOWN = _FAILURES_SHOWN = 5
_LAST_SECONDS = 3.0


def register(commands: shared.Commands) -> None:
    parser = shared.command(commands, "serve", "run the web page and both APIs on this machine", _run)
    parser.add_argument(
        "folder", nargs="?", type=Path, metavar="FOLDER", help="index it in place, and follow its changes"
    )
    shared.add_store_option(parser)
    parser.add_argument(
        "-c",
        "--collection",
        metavar="NAME",
        help=f"default: the one that the folder feeds, the only one, or {shared.DEFAULT_COLLECTION}",
    )
    shared.add_folder_options(parser)
    parser.add_argument("--host", help="beyond loopback it needs keys (REGIONSEEK_HOST; default 127.0.0.1)")
    parser.add_argument("--port", type=int, help="for gRPC (REGIONSEEK_PORT; default 7400)")
    parser.add_argument("--http-port", type=int, help="for HTTP and the page (REGIONSEEK_HTTP_PORT; default 7401)")


def _run(options: argparse.Namespace) -> None:
    from regionseek_services.runtime.lifetime import stop_on_signals

    place = shared.store_folder(options).absolute()
    # A store that exists is served while its folder is unplugged.
    if options.folder and not options.folder.expanduser().is_dir() and not place.exists():
        raise InvalidArgument(f"{options.folder} is not a folder. Check the path, and that its drive is plugged in.")
    stopping = stop_on_signals()  # before the slow imports

    from regionseek_services.runtime.observing import Observer
    from regionseek_services.settings import Settings
    from regionseek_services.wiring.embedded import Embedded
    from regionseek_services.wiring.listeners import start_listeners

    given = {name: getattr(options, name) for name in ("host", "port", "http_port")}
    settings = Settings.load(**{name: value for name, value in given.items() if value is not None})
    with ExitStack() as closing:
        services = Embedded(place, settings, serving=True)
        store = closing.enter_context(Store(services.gateway.guarded, services.close, embedded=True))
        services.gateway.access.check_reachable()
        observer = Observer("serve", settings)
        closing.callback(observer.close)
        ports = start_listeners(services.gateway, settings, observer, closing)
        page = settings.listener_url(ports.http) + "/"
        _say(f"The page and the HTTP API: {page}")
        _say(f"gRPC: {settings.address(ports.grpc)}")
        indexer = _Indexer(store, options, page, stopping, services.gateway.followed)
        indexer.start()
        stopping.wait()
    indexer.join(_LAST_SECONDS)
    if indexer.failure:
        raise indexer.failure
    if indexer.is_alive():  # in a download, which cannot be interrupted; the store is closed already
        os._exit(0)


def _say(text: str) -> None:
    print(output.printable(text), flush=True)


class _Indexer(threading.Thread):
    """Works beside the listeners, so that the page answers while a model downloads and a folder is read."""

    def __init__(
        self, store: Store, options: argparse.Namespace, page: str, stopping: threading.Event, followed: dict[str, str]
    ) -> None:
        super().__init__(name="regionseek-folder", daemon=True)
        self._store, self._options, self._page, self._stopping = store, options, page, stopping
        self._followed = followed
        self.failure: Exception | None = None

    def run(self) -> None:
        options = self._options
        try:
            if options.folder or options.collection or options.profile:
                name = shared.collection_name(self._store, options, options.folder)
                try:
                    self._store.get_collection(name)
                except NotFound:
                    _say(f"Creating the collection {name}. A model is downloaded the first time that it is used.")
                collection = self._store.create_collection(name, options.profile, exist_ok=True)
                if options.folder:
                    self._follow(collection, options.folder.expanduser())
        except Exception as error:
            if not self._stopping.is_set():
                self.failure = error
                self._stopping.set()

    def _follow(self, collection: Collection, folder: Path) -> None:
        from regionseek.cli.following import follow

        introduce, told = not collection.count(), set[str]()
        collection_id = collection.id
        self._followed[collection_id] = ""
        _say(f"Following {folder}")
        for number, outcome in enumerate(
            follow(collection, folder, shared.store_folder(self._options), self._stopping, self._options.exclude)
        ):
            self._followed[collection_id] = output.printable(str(outcome)) if isinstance(outcome, Error) else ""
            if isinstance(outcome, Error):
                troubles = [str(outcome)]
            else:
                troubles = [f"{name}: {why}" for name, why in outcome.failed.items()][:_FAILURES_SHOWN]
                if not number:
                    _say(f"{len(outcome.added):,} images to index, {len(outcome.unchanged):,} unchanged")
                if introduce and outcome.added:
                    introduce = False
                    threading.Thread(target=self._show_a_search, args=[collection], daemon=True).start()
            for trouble in troubles:
                if trouble not in told and not self._stopping.is_set():
                    print(f"regionseek: {output.printable(trouble)}", file=sys.stderr)
            told = set(troubles)

    def _show_a_search(self, collection: Collection) -> None:
        try:
            report = collection.wait()
            _say(f"{report.ready:,} images are ready, and {report.failed:,} failed")
            for failed in report.failures[:_FAILURES_SHOWN]:
                _say(f"  failed {failed.id}: {failed.error}")
            for image in collection.list(limit=1):
                if hits := collection.search(image_id=image.id, limit=_HITS_SHOWN):
                    _say(f"The images most like {image.id}:")
                    rows = [(rank, f"{hit.score:.3f}", hit.id) for rank, hit in enumerate(hits, 1)]
                    output.print_table(("#", "score", "id"), rows)
            _say(f"Search them at {self._page}")
        except Error as error:
            if not self._stopping.is_set():
                print(f"regionseek: {error}", file=sys.stderr)
