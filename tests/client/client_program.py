"""What a user of regionseek-client does. test_packages.py runs it in an environment that has nothing else."""

import asyncio
import io
import pickle
import pkgutil
import sys
from contextlib import redirect_stderr
from importlib import import_module
from pathlib import Path

import google.protobuf

import regionseek
from regionseek import aio
from regionseek.cli.main import main

address, name, protobuf = sys.argv[1:]
assert google.protobuf.__version__.startswith(protobuf)
assert Path(regionseek.__file__).is_relative_to(sys.prefix)

for module in pkgutil.walk_packages(regionseek.__path__, "regionseek."):
    if not any(part in module.name for part in ("__main__", "evaluation", "following", "contact_sheet")):
        import_module(module.name)


def refusal(*arguments):
    with redirect_stderr(io.StringIO()) as printed:
        assert main(arguments) == 1, arguments
    return printed.getvalue()


Path("table.csv").write_text("id,brand\n1.png,acme\n")
for command in (
    "add pictures --profile classic-firm",
    "add pictures/0.png",
    "import table.csv",
    'update 2.png --set {"year":2024}',
    "search pictures/1.png --relevant 2.png",
    "list",
    "show 1.png --json",
    "status",
    "status --json",
    "retry",
    "source list",
    "collection clear-log",
    "delete 0.png",
):
    assert main([*command.split(), "--server", address, "-c", name]) == 0, command
for command in ("collection list", "key list"):
    assert main([*command.split(), "--server", address]) == 0, command
assert "classic" in refusal("duplicates", "--server", address, "-c", name)
assert "pip install pillow" in refusal("search", "--id", "1.png", "--sheet", "a.png", "--server", address, "-c", name)
for command in ("serve", "add pictures", "evaluate pictures", "run gateway", "migrate", "backup to", "restore from"):
    assert "full regionseek package" in refusal(*command.split()), command

try:
    regionseek.open("store")
    raise AssertionError("The client opened a store.")
except regionseek.FailedPrecondition as error:
    assert "full regionseek package" in str(error)

with regionseek.connect(address) as store:
    hits = store.get_collection(name).search("pictures/1.png", where={"brand": "acme"})
    assert [(hit.id, hit.metadata["brand"]) for hit in hits] == [("1.png", "acme")]
    assert pickle.loads(pickle.dumps(hits[0])) == hits[0]


async def count():
    async with aio.connect(address) as store:
        return await (await store.get_collection(name)).count(where={"year": 2024})


assert asyncio.run(count()) == 1
