"""Several models, scored side by side on the same text, pairs or labelled file."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from nbhelpers.corpus import texts
from nbhelpers.corpus.loading import text_to_score
from nbhelpers.corpus.questions import Pair
from nbhelpers.display import markup
from nbhelpers.errors import NbhelpersError
from nbhelpers.evaluation.intervals import Figure
from nbhelpers.evaluation.loaded import HEADS, Loaded, kind_of, load
from nbhelpers.evaluation.pairs import read_pairs, score_probes
from nbhelpers.evaluation.text import score_text, score_tokenizer, xz_bits_per_byte
from nbhelpers.system.storage import printable
from nbhelpers.tokenizer import tokenizer_fingerprint
from nbhelpers.training.runs.origin import recorded_choices
from nbhelpers.using.tasks import reading_options, task_named

_NUMBERS = {"loss": "loss", "bits_per_byte": "bits a byte", "bytes_per_token": "bytes a token"}

type File = str | os.PathLike[str]


@dataclass
class Result:
    model: str
    text: dict[str, Figure] = field(default_factory=dict)
    pairs: dict[str, Figure] = field(default_factory=dict)
    scores: dict[str, Figure] = field(default_factory=dict)
    questions: tuple[Any, ...] = ()  # two losses compare only if this is the same


@dataclass(repr=False)
class Evaluation:
    """Shown as a table. Indexed, it gives each model's figures as `evaluate --json` prints them."""

    results: list[Result]
    xz: float | None
    notes: list[str]

    def __len__(self) -> int:
        return len(self.results)

    def __getitem__(self, number: int) -> dict[str, Any]:
        result = self.results[number]

        def each(part: Any) -> dict[str, Any]:
            nested = {"pairs": result.pairs, "scores": result.scores}
            return {name: part(x) for name, x in result.text.items()} | {
                key: {name: part(x) for name, x in group.items()}
                for key, group in nested.items()
                if group
            }

        found = {"model": result.model, **each(lambda figure: figure.value)}
        found |= {"loss_group": self._group(result)} if result.questions else {}
        found |= {"xz_bits_per_byte": self.xz} if "bits_per_byte" in result.text else {}
        return found | {"intervals": each(lambda figure: [figure.low, figure.high])}

    def _group(self, result: Result) -> int:
        return list(dict.fromkeys(r.questions for r in self.results)).index(result.questions) + 1

    def _table(self) -> markup.Markup:
        rows, notes = [], ["In brackets: 95% intervals.", *self.notes]
        is_mixed = len({result.questions for result in self.results}) > 1
        for result in self.results:
            row = {"model": result.model}
            for name, figure in result.text.items():
                title = _NUMBERS.get(name, name.replace("_", " "))
                row[title] = _spelled(figure, ".3f" if name in _NUMBERS else ".1%")
            for name, figure in (*result.pairs.items(), *result.scores.items()):
                row[name + " (pairs)" * (name in row)] = _spelled(figure, ".1%")
            if is_mixed:
                row["loss"] = f"group {self._group(result)}: {row['loss']}"
            rows.append(row)
        if is_mixed:
            notes.append(
                "Losses compare only within a group: the groups differ in tokenizer, objective or "
                "context. Bits a byte compare across groups."
            )
        if self.xz is not None:
            rows.append({"model": "xz, a file compressor", "bits a byte": f"{self.xz:.3f}"})
        return markup.with_notes(markup.table_of(rows), notes)

    def __repr__(self) -> str:
        return repr(self._table())

    def _repr_html_(self) -> str:
        return self._table()._repr_html_()


def _spelled(figure: Figure, style: str) -> str:
    return f"{figure.value:{style}} ({figure.low:{style}} to {figure.high:{style}})"


def evaluate(
    *models: Any,
    corpus: Any = None,
    pairs: File | Sequence[File] | Mapping[str, Sequence[Pair]] = (),
    test: File | Sequence[Any] | None = None,
    label: str | None = None,
    device: str = "auto",
    **reading: Any,
) -> Evaluation:
    """Each model is a run, a folder, a Hub name or `(model, tokenizer)`; or give a dict of them.

    corpus   all of these files, or the validation text of a named or loaded corpus
    pairs    files of minimal pairs, or a dict of lists of (right, wrong)
    test     a labelled file, for fine-tuned models
    """
    if not models or (corpus is None and not pairs and test is None):
        raise NbhelpersError(
            "Give a model, and one of --corpus, --pairs and --test to score it on."
        )
    named: Any = (
        models[0].items() if isinstance(models[0], Mapping) else [(None, m) for m in models]
    )
    for _, model in named:
        if isinstance(model, str | os.PathLike):
            _check_kind(str(model), kind_of(model), corpus is not None or bool(pairs), test)
    encoding = reading.get("encoding", "utf-8")
    documents, notes = (None, []) if corpus is None else text_to_score(corpus, **reading)
    probes, results = _probes(pairs, encoding), []
    for name, model in named:
        loaded = load(model, device)
        name = name or (printable(str(model)) if isinstance(model, str) else loaded.name)
        _check_kind(name, loaded.kind, corpus is not None or bool(pairs), test)
        results.append(result := Result(name))
        if documents is not None:
            result.text = score_text(loaded, texts(documents))
            result.text |= score_tokenizer(loaded, texts(documents))
            result.questions = _questions(loaded)
            if _was_trained_on(model, corpus):
                notes.append(f"{name} was trained on this text, which flatters its scores.")
        result.pairs = score_probes(loaded, probes)
        if test is not None:
            result.scores = _on_labelled(loaded, test, reading.get("column"), label, encoding)
    has_bits = any("bits_per_byte" in result.text for result in results)
    return Evaluation(results, xz_bits_per_byte(texts(documents)) if has_bits else None, notes)


def _check_kind(name: str, kind: str, on_text: bool, test: Any) -> None:
    if kind in HEADS and on_text:
        raise NbhelpersError(f"{name} is fine-tuned for {kind}, so it is scored with --test alone.")
    if kind not in HEADS and test is not None:
        raise NbhelpersError(f"--test needs a fine-tuned model, and {name} is not one.")


def _probes(pairs: Any, encoding: str) -> Mapping[str, Sequence[Pair]]:
    if isinstance(pairs, Mapping):
        return pairs
    files = list(
        dict.fromkeys(map(Path, [pairs] if isinstance(pairs, str | os.PathLike) else pairs))
    )
    if len({file.stem for file in files}) < len(files):
        raise NbhelpersError("Two files of pairs have the same name, which labels their scores.")
    return {printable(file.stem): read_pairs(file, encoding) for file in files}


def _questions(loaded: Loaded) -> tuple[Any, ...]:
    """A causal model is asked for every token, so its context does not change the questions."""
    context = None if loaded.kind == "clm" else loaded.context
    return loaded.kind, tokenizer_fingerprint(loaded.tokenizer), context


def _was_trained_on(model: Any, corpus: Any) -> bool:
    run = getattr(model, "folder", model)
    if not isinstance(run, str | os.PathLike) or not isinstance(corpus, str | os.PathLike | list):
        return False
    sources = recorded_choices(run)[1].get("sources", [])
    trained = [Path(each).resolve() for each in sources if Path(each).is_absolute()]
    scored = [
        Path(x).expanduser().resolve() for x in (corpus if isinstance(corpus, list) else [corpus])
    ]
    return any(a.is_relative_to(b) or b.is_relative_to(a) for a in trained for b in scored)


def _on_labelled(
    loaded: Loaded, test: Any, column: str | None, label: str | None, encoding: str
) -> dict[str, Figure]:
    task = task_named(loaded.kind)
    user = task.user(loaded.model, loaded.tokenizer)
    if isinstance(test, str | os.PathLike):
        known = getattr(user, "labels", ())
        test = task.read(test, **reading_options(loaded.kind, column, label, encoding, known))
    return dict(user.figures(test))
