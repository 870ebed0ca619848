"""Turning sources into a corpus: training and validation documents, cleaned and cached."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from datasets import Dataset

from nbhelpers.corpus.downloads import or_else_offline
from nbhelpers.corpus.files import Reading
from nbhelpers.corpus.sources import DEFAULT_CORPORA, Source, resolve
from nbhelpers.corpus.splitting import hold_out, without_leaks
from nbhelpers.corpus.store import Contents, stored_documents, write_documents
from nbhelpers.errors import NbhelpersError
from nbhelpers.setting_types import Settings
from nbhelpers.system.storage import cached_folder, digest, discard, read_json, rename, write_json

Sources = str | os.PathLike[str] | Sequence[str | os.PathLike[str]]

_CACHE_VERSION = 2  # raise it when the same files would be cleaned or split differently
SCORED_HUB_MEGABYTES = 1
OFFLINE_NOTICE = (
    "There is no connection, so the {wanted} corpus could not be downloaded. "
    "This run uses `practice` instead: synthetic Esperanto from a small grammar, "
    "on which scores are far better than on real text."
)


@dataclass(frozen=True)
class Given:
    """The arguments that a corpus was loaded with. Names are strings, and all else is a path."""

    sources: tuple[str | Path, ...] = ()
    validation: tuple[str | Path, ...] = ()
    reading: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Corpus:
    """Two `datasets.Dataset`s with one column, `text`, and where they came from."""

    name: str
    train: Dataset
    validation: Dataset
    contents: dict[str, Contents]
    language: str | None = None
    credits: tuple[str, ...] = ()
    notice: str | None = None  # set when this is not the corpus that was wanted
    notes: tuple[str, ...] = ()  # what was read, and what was left out
    given: Given = field(default_factory=Given)

    @property
    def fingerprint(self) -> str:
        """Depends on the text alone: not on file names, formats or line ends."""
        return digest({split: contents.sha256 for split, contents in self.contents.items()})

    def __repr__(self) -> str:
        rows = (
            f"  {split:<10} {held.documents:>9,} documents {held.characters:>13,} characters"
            for split, held in self.contents.items()
        )
        return "\n".join([f"Corpus: {self.name}", *rows, *self.notes])


def load_corpus(
    sources: Sources, validation: Sources | None = None, hub_megabytes: float = 50, **reading: Any
) -> Corpus:
    """Read names, files, folders, globs or Hub data sets. `reading` is unit, column or encoding.

    Validation text is `validation` if given, else the named corpus's own, else 5% held out.
    """
    find = partial(_resolve_all, reading=Reading(**reading), hub_megabytes=hub_megabytes)
    training = find(sources)
    held_out = find(validation) if validation else []
    if not training:
        raise NbhelpersError("No corpus was given.")
    if not any(source.key for source in training):
        notes = " ".join(note for source in training for note in source.notes)
        raise NbhelpersError(f"{training[0].name} has no file that can be read. {notes}".strip())
    name = ", ".join(source.name for source in training[:3])
    if len(training) > 3:
        name += f" and {len(training) - 3} more"
    key = digest(_CACHE_VERSION, [s.key for s in training], [s.key for s in held_out])
    folder = cached_folder("corpora", key, partial(_write_splits, name, training, held_out))
    languages = {source.language for source in training}
    return Corpus(
        name=name,
        train=Dataset.from_file(str(folder / "train.arrow")),
        validation=Dataset.from_file(str(folder / "validation.arrow")),
        contents={k: Contents(**v) for k, v in read_json(folder / "contents.json").items()},
        language=languages.pop() if len(languages) == 1 else None,
        credits=tuple(credit for source in training for credit in source.credits),
        notes=(
            *(note for source in training + held_out for note in source.notes),
            *read_json(folder / "notes.json"),
        ),
        given=Given(tuple(s.given for s in training), tuple(s.given for s in held_out), reading),
    )


def lesson_corpus(
    sources: Sources | None,
    settings: Settings,
    validation: Sources | None = None,
    usual: str | None = None,
    **reading: Any,
) -> Corpus:
    """The corpus that the user chose or, given None, `usual` or the one for these settings.

    Only the usual small corpus gives way to `practice`, and only when there is no connection.
    """

    def load(chosen: Sources) -> Corpus:
        return load_corpus(chosen, validation, settings.hub_megabytes, **reading)

    if sources is not None:
        return load(sources)
    small, large = DEFAULT_CORPORA[settings.objective]
    if settings.preset == "full":
        return load(large)
    small = usual or small
    notice = OFFLINE_NOTICE.format(wanted=small)
    return or_else_offline(
        lambda: load(small), lambda: replace(load("practice"), notice=notice), notice
    )


def text_to_score(given: Sources | Corpus, **reading: Any) -> tuple[Dataset, list[str]]:
    """All of some files, or a corpus's validation text; and notes on what was read."""
    if given == "practice":
        given = load_corpus(given)
    if isinstance(given, Corpus):
        return given.validation, []
    sources = _resolve_all(given, Reading(**reading), SCORED_HUB_MEGABYTES)
    notes = [note for source in sources for note in source.notes]

    def write(folder: Path) -> None:
        documents = (text for source in sources for text in (source.validation or source.train)())
        if not write_documents(documents, folder / "text.arrow").documents:
            raise NbhelpersError(" ".join(["There is no text to score.", *notes]))

    folder = cached_folder("scored", digest(_CACHE_VERSION, [s.key for s in sources]), write)
    return Dataset.from_file(str(folder / "text.arrow")), notes


def texts(dataset: Dataset) -> Iterator[str]:
    """Stream one split's documents, many times faster than asking for a row at a time."""
    if isinstance(dataset, dict):
        raise NbhelpersError(
            f"Expected one split, but got a DatasetDict of {', '.join(map(repr, dataset))}. "
            f"Choose one, such as dataset[{next(iter(dataset), 'train')!r}]."
        )
    if "text" not in dataset.column_names:
        raise NbhelpersError(
            f"The data set has no 'text' column, only {dataset.column_names}. "
            "Use dataset.rename_column(NAME, 'text')."
        )
    for batch in dataset.with_format("arrow").iter(batch_size=1000):
        yield from (text for text in batch["text"].to_pylist() if text and not text.isspace())


def _resolve_all(sources: Sources, reading: Reading, hub_megabytes: float) -> list[Source]:
    listed = [sources] if isinstance(sources, str | os.PathLike) else sources
    return [resolve(os.fspath(source), reading, hub_megabytes) for source in listed]


def _write_splits(name: str, training: list[Source], held_out: list[Source], folder: Path) -> None:
    train_file = folder / "train.arrow"
    train = write_documents((text for source in training for text in source.train()), train_file)
    if not train.documents:
        raise NbhelpersError(f"The corpus {name} is empty: it holds no text.")

    given = [s.train for s in held_out] or [s.validation for s in training if s.validation]
    if held_out or len(given) == len(training):
        offered = (text for documents in given for text in documents())
        split = without_leaks(offered, partial(stored_documents, train_file))
        if not split.validation:
            raise NbhelpersError(
                "The validation text is empty, or all of it is in the training text too."
            )
    else:
        rename(train_file, everything := folder / "everything.arrow")
        split = hold_out(partial(stored_documents, everything), train.characters)
        train = write_documents(split.train(), train_file)
        discard(everything)
        if not train.documents or not split.validation:
            raise NbhelpersError(
                f"The corpus {name} is too small, or repeats itself too much, to be split into "
                "training and validation text. Give it 20,000 characters or more of varied text."
            )
    held = write_documents(split.validation, folder / "validation.arrow")
    write_json(folder / "notes.json", [split.note] if split.note else [])
    write_json(folder / "contents.json", {"train": asdict(train), "validation": asdict(held)})
