"""Documents on disk, as Arrow files that `datasets` maps into memory without loading them."""

import hashlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa

_SCHEMA = pa.schema({"text": pa.string()})
BATCH_CHARACTERS = 250_000


@dataclass(frozen=True)
class Contents:
    documents: int
    characters: int
    sha256: str


def in_batches(documents: Iterable[str], size: int = BATCH_CHARACTERS) -> Iterator[list[str]]:
    """Lists of about `size` characters, so memory is bounded however long the documents are."""
    batch: list[str] = []
    characters = 0
    for text in documents:
        batch.append(text)
        characters += len(text)
        if characters >= size:
            yield batch
            batch, characters = [], 0
    if batch:
        yield batch


def as_bytes(batch: list[str]) -> bytes:
    """For checksums: the same bytes in all, however the documents are divided into batches."""
    return "\0".join([*batch, ""]).encode()


def write_documents(documents: Iterable[str], path: Path) -> Contents:
    count = characters = 0
    checksum = hashlib.sha256()
    with path.open("wb") as file, pa.ipc.new_stream(file, _SCHEMA) as writer:
        for batch in in_batches(documents):
            writer.write_batch(pa.record_batch([batch], schema=_SCHEMA))
            checksum.update(as_bytes(batch))
            count += len(batch)
            characters += sum(map(len, batch))
    return Contents(count, characters, checksum.hexdigest())


def stored_documents(path: Path) -> Iterator[str]:
    with path.open("rb") as file:
        for batch in pa.ipc.open_stream(file):
            yield from batch.column("text").to_pylist()
