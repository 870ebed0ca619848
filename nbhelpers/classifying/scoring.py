"""Scores for one label a text, and the baseline that a model has to beat."""

from collections.abc import Sequence

import numpy as np

from nbhelpers.classifying.reading import Example
from nbhelpers.evaluation.intervals import Figure, bootstrap


def score_labels(true: Sequence[str], predicted: Sequence[str]) -> dict[str, Figure]:
    """Macro F1 is the mean F1 of the labels, so a rare label counts as much as a common one."""
    labels = np.array(sorted({*true, *predicted}))
    right, guessed = (np.array(side)[:, None] == labels for side in (true, predicted))

    def figures(sums: np.ndarray) -> dict[str, float]:
        hits, real, said = sums.reshape(3, -1)
        occurs = real + said > 0
        f1 = 2 * hits[occurs] / (real + said)[occurs]
        return {"accuracy": hits.sum() / real.sum(), "macro F1": f1.mean()}

    return bootstrap(np.hstack([right & guessed, right, guessed]), figures)


def baseline_labels(train: Sequence[Example], texts: Sequence[str]) -> list[str]:
    """A linear model on TF-IDF. It counts runs of characters, which suits any script."""
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.pipeline import make_pipeline
    from sklearn.svm import LinearSVC

    counting = TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), sublinear_tf=True)
    model = make_pipeline(counting, LinearSVC(random_state=0))
    sample = train[:: -(-len(train) // 20_000)]  # enough for a yardstick, and it stays quick
    model.fit([each.text[:2000] for each in sample], [each.label for each in sample])
    return list(model.predict([text[:2000] for text in texts]).tolist())
