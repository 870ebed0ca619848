"""Step one: text, from wherever it is, as training and validation documents."""

from nbhelpers.corpus.loading import Corpus, lesson_corpus, load_corpus, texts

__all__ = ["Corpus", "lesson_corpus", "load_corpus", "texts"]
