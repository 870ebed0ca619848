"""What lesson 04 starts from: a treebank, and lesson 01's model."""

from nbhelpers.corpus import lesson_corpus, practice
from nbhelpers.corpus.downloads import fetch_all, or_else_offline, pinned_files
from nbhelpers.corpus.sources import DEFAULT_CORPORA
from nbhelpers.errors import NbhelpersError
from nbhelpers.objectives.mlm import LESSON
from nbhelpers.settings import choose_settings
from nbhelpers.system.model_files import ModelName, model_folder, public_name
from nbhelpers.system.storage import read_json, runs_root
from nbhelpers.tagging.reading import Sentence, read_tagged
from nbhelpers.tagging.tagger import unseen_sentences
from nbhelpers.training import prepare, train
from nbhelpers.training.runs.report import loss_ratio

BRIEF_MINUTES = 2
USABLE = 0.8  # of the frequency baseline's loss; a trial of a few steps is no starting point


def treebank(
    train_file: str | None = None, test_file: str | None = None
) -> tuple[list[Sentence], list[Sentence]]:
    """The two files given, or Esperanto: one document (`DpH`) to train on, and two to test on."""
    if train_file and test_file:
        sentences = read_tagged(train_file)
        return sentences, unseen_sentences(read_tagged(test_file), sentences)
    if train_file or test_file:
        raise NbhelpersError("Give a file to train on and another to test on, or neither.")

    def real() -> tuple[list[Sentence], list[Sentence]]:
        sentences = [
            s for file in fetch_all(pinned_files("esperanto-pos")) for s in read_tagged(file)
        ]
        chosen = [s for s in sentences if s.name.startswith("DpH")]
        return chosen, [s for s in sentences if not s.name.startswith("DpH")]

    def synthetic() -> tuple[list[Sentence], list[Sentence]]:
        stories = practice.tagged_stories(50, seed=1)
        sentences = [
            Sentence.of([w for w, _ in each], [t for _, t in each])
            for story in stories
            for each in story
        ]
        return sentences[::2], sentences[1::2]

    notice = "There is no connection, so these sentences are synthetic, and far easier to tag."
    return or_else_offline(real, synthetic, notice)


def esperberto(preset: str | None = None, device: str = "auto") -> ModelName:
    """The best finished run of lesson 01 at this preset, or else a brief one made now."""
    wanted = choose_settings("mlm", preset).preset
    # A day of pretraining should never start unasked, so `full` makes a small model too.
    brief = choose_settings("mlm", "workshop", minutes=BRIEF_MINUTES, device=device)
    settings = choose_settings("mlm", "quick", device=device) if wanted == "quick" else brief
    finished = {
        file.parent: read_json(file) for file in (runs_root() / LESSON).glob("*/metrics.json")
    }
    fitting = [
        folder
        for folder, metrics in finished.items()
        if metrics["settings"]["preset"] == wanted
        and metrics["corpus"] in DEFAULT_CORPORA["mlm"]
        and loss_ratio(metrics) < USABLE
    ]
    if fitting:
        return min(fitting, key=lambda folder: loss_ratio(finished[folder]))
    print("Lesson 01 has left no model here, so one is pretrained now, briefly.")
    return train(*prepare(lesson_corpus(None, settings), settings)).folder


def origin(start: ModelName) -> str:
    record = model_folder(start).parent / "metrics.json"
    metrics = read_json(record) if record.is_file() else {}
    if "corpus" not in metrics:
        return f"The starting model is {public_name(start)}. Its card says what it was trained on."
    return (
        f"The starting model was pretrained on {metrics['corpus']}, with no tags, for "
        f"{metrics['tokens']:,} tokens. Its loss is {loss_ratio(metrics):.2f} of the baseline's."
    )
