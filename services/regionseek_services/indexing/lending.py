"""Handing a shard to another process on this machine. Its mapped arrays are shared, and the others are copied."""

import os
from multiprocessing import reduction
from multiprocessing.connection import Connection
from pathlib import Path
from typing import NamedTuple

from regionseek_core import wire
from regionseek_core.features import Arrays
from regionseek_core.index.column import Column, Columns
from regionseek_core.storage.mapped_column import SharedColumn, descriptor_of
from regionseek_services.indexing import snapshot_parts


class Loan(NamedTuple):
    columns: Columns
    change: int  # the last that they hold


def send(arrays: Arrays, change: int, pipe: Connection) -> None:
    shared = {name: file for name, array in arrays.items() if (file := descriptor_of(array)) is not None}
    pipe.send((change, [*arrays], {name: (arrays[name].dtype, arrays[name].shape) for name in shared}))
    for descriptor in shared.values():
        reduction.send_handle(pipe, descriptor, None)
    for part in snapshot_parts.parts({name: array for name, array in arrays.items() if name not in shared}):
        pipe.send_bytes(wire.dumps(part))
    pipe.send_bytes(b"")


def receive(pipe: Connection, scratch: Path) -> Loan:
    change, names, shared = pipe.recv()
    columns: Columns = {name: Column() for name in names}
    for name, (dtype, shape) in shared.items():
        with os.fdopen(reduction.recv_handle(pipe), "rb") as file:
            columns[name] = SharedColumn(scratch, file, dtype, shape)
    while part := pipe.recv_bytes():
        for name, rows in wire.loads(part).items():
            columns[name].extend(rows)
    return Loan(columns, change)
