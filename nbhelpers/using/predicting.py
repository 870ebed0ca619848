"""Doing whatever a model does, on any text."""

import unicodedata
from collections.abc import Callable, Sequence
from typing import Any

from nbhelpers.decoding import Strategy
from nbhelpers.display import markup
from nbhelpers.errors import NbhelpersError
from nbhelpers.evaluation.gaps import fill_gaps
from nbhelpers.evaluation.loaded import Loaded, load
from nbhelpers.models.writing import write
from nbhelpers.scripts import WORD
from nbhelpers.using.tasks import task_named

LONGEST_TEXT = 1_000_000  # characters

type Prediction = dict[str, Any]  # an `answer` with its details, or else a `problem`


class Predictions(list[Prediction]):
    """Shown for reading. Its items are what `predict --json` prints."""

    def __repr__(self) -> str:
        return "\n".join(" ".join(filter(None, _for_reading(each))) for each in self)

    def _repr_html_(self) -> str:
        rows = [
            {"Text": each["text"][:300] + "…" * (len(each["text"]) > 300), "Answer": answer}
            | ({"Details": details} if details else {})
            for each in self
            for answer, details in [_for_reading(each)]
        ]
        return markup.table_of(rows)._repr_html_()


def _for_reading(prediction: Prediction) -> tuple[str, str]:
    lists = prediction.get("guesses") or [list(prediction.get("probabilities", {}).items())[:3]]
    chances = (", ".join(f"{name} {chance:.0%}" for name, chance in each) for each in lists if each)
    details = [*(f"[{each}]" for each in chances), prediction.get("note", "")]
    return prediction.get("problem") or prediction["answer"], " ".join(filter(None, details))


def predict(
    model: Any,
    *texts: str | Sequence[str],
    context: str | None = None,
    tokens: int = 40,
    temperature: float = 0.8,
    seed: int | None = None,
    device: str = "auto",
) -> Predictions:
    """Fill gaps, continue, tag, classify or answer. `context` is the passage to answer from.

    `tokens`, `temperature` and `seed` are for a model that writes.
    """
    Strategy(temperature)
    if tokens < 1 or (seed or 0) < 0:
        raise NbhelpersError("tokens must be 1 or more, and seed must be 0 or more.")
    given: list[Any] = [
        text for each in texts for text in (each if isinstance(each, list | tuple) else [each])
    ]
    if odd := [text for text in given if not isinstance(text, str)]:
        raise NbhelpersError(f"A text is a string in quotes, and not {odd[0]!r:.40}.")
    loaded = load(model, device)
    if context is not None and loaded.kind != "answers":
        raise NbhelpersError(f"--context is a passage to answer from, which {loaded.name} cannot.")

    def continued(text: str) -> Prediction:
        options: dict[str, Any] = {"temperature": temperature, "seed": seed}
        written = write(loaded.model, loaded.tokenizer, text, loaded.context, tokens, **options)
        has_ended = written.strip() == text.strip()
        return {"answer": written} | (
            {"note": "The model ends the text here."} if has_ended else {}
        )

    def filled(text: str) -> Prediction:
        return dict(zip(("answer", "guesses"), fill_gaps(loaded, text), strict=True))

    # Bytes that are not text can come from a terminal, and no tokenizer takes them.
    clean = [unicodedata.normalize("NFC", x.encode(errors="replace").decode()) for x in given]
    problems = [_problem(loaded, text, context) for text in clean]
    usable = [text for text, problem in zip(clean, problems, strict=True) if not problem]
    if loaded.is_language_model:
        found = [_tried(continued if loaded.kind == "clm" else filled, text) for text in usable]
    else:
        user = task_named(loaded.kind).user(loaded.model, loaded.tokenizer)
        found = _FINE_TUNED[loaded.kind](user, usable, context) if usable else []
    answers = iter(found)
    return Predictions(
        {"text": text} | ({"problem": problem} if problem else next(answers))
        for text, problem in zip(clean, problems, strict=True)
    )


def _problem(loaded: Loaded, text: str, context: str | None) -> str | None:
    if max(len(text), len(context or "")) > LONGEST_TEXT:
        return f"A text can have at most {LONGEST_TEXT:,} characters."
    if not text.strip() and loaded.kind != "clm":
        return "The text is empty."
    if loaded.kind == "answers" and not (context or "").strip():
        return "This model answers from a passage: give one with --context, or context= in Python."
    return None


def _tried(answer: Callable[[str], Prediction], text: str) -> Prediction:
    try:
        return answer(text)
    except NbhelpersError as error:
        return {"problem": str(error)}


def _classes(classifier: Any, texts: list[str], _: Any) -> list[Prediction]:
    found = []
    for text, chances in zip(texts, classifier.probabilities(texts), strict=True):
        ranked = {classifier.labels[n]: float(chances[n]) for n in (-chances).argsort()}
        found.append({"answer": next(iter(ranked)), "probabilities": ranked})
        if len(text.encode()) > classifier.max_length - 4 and classifier.rows([text])[1]:
            found[-1]["note"] = f"Only the first {classifier.max_length} tokens were read."
    return found


def _tags(tagger: Any, texts: list[str], _: Any) -> list[Prediction]:
    from nbhelpers.tagging.reading import Sentence
    from nbhelpers.tagging.spans import spans

    places = [[word.span() for word in WORD.finditer(text)] for text in texts]
    sentences = [Sentence.within(text, own) for text, own in zip(texts, places, strict=True)]
    found = []
    for text, own, tags in zip(texts, places, tagger(sentences), strict=True):
        marked = spans(tags) if tagger.marks_spans else ((n, n + 1, t) for n, t in enumerate(tags))
        parts = [(own[first][0], own[after - 1][1], tag) for first, after, tag in marked]
        listed = [{"text": text[a:b], "tag": tag, "start": a, "end": b} for a, b, tag in parts]
        answer = "  ".join(f"{each['text']}/{each['tag']}" for each in listed)
        found.append({"answer": answer or "Nothing was found.", "spans": listed})
    return found


def _answers(reader: Any, texts: list[str], context: str) -> list[Prediction]:
    from nbhelpers.qa.squad import Question

    passage = context.encode(errors="replace").decode()
    answers = reader.answers([Question("", text, passage) for text in texts])
    return [{"answer": repr(each), "start": each.span[0], "end": each.span[1]} for each in answers]


_FINE_TUNED: dict[str, Callable[..., list[Prediction]]] = {
    "classes": _classes,
    "tags": _tags,
    "answers": _answers,
}
