"""Synthetic Esperanto from a small grammar, for tests and for machines with no connection.

It has what a model should discover in real text: adjectives agree with their nouns in number (-j)
and case (-n), a story keeps its tense, and each verb chooses its kind of object.
"""

import random
from collections.abc import Iterator

TaggedWords = list[tuple[str, str]]  # each word with its Universal Dependencies tag

NOUNS = {
    "person": "viro virino knabo knabino amiko patro patrino reĝo instruisto kuracisto frato",
    "animal": "hundo kato birdo ĉevalo ŝafo muso leono kapro",
    "food": "pano pomo fiŝo kuko fromaĝo supo ovo piro",
    "drink": "akvo vino lakto teo kafo biero",
    "text": "libro letero gazeto poemo rakonto ĵurnalo",
    "place": "domo ĝardeno urbo ĉambro arbaro lernejo vilaĝo preĝejo",
}
ADJECTIVES = {
    "person": "juna maljuna bona saĝa feliĉa laca riĉa bela",
    "animal": "granda malgranda nigra blanka rapida sovaĝa",
    "food": "freŝa bongusta dolĉa varma granda",
    "drink": "varma malvarma freŝa dolĉa",
    "text": "longa nova interesa malnova mallonga bela",
    "place": "granda malgranda bela nova malnova trankvila",
}
OBJECTS_OF_VERBS = {
    "food": "manĝ kuir aĉet",
    "drink": "trink verŝ",
    "text": "leg skrib send",
    "animal": "vid nutr serĉ",
    "person": "am help salut atend",
    "place": "vizit konstru",
}
VERBS_OF_REST = "dorm sid star labor kant lud"
VERBS_OF_MOTION = "ir kur ven"
TENSES = {"hieraŭ": "is", "hodiaŭ": "as", "morgaŭ": "os"}
PRONOUNS = "mi vi li ŝi ni ili"
ADVERBS = "ofte ĝoje rapide trankvile denove"
STORIES = 12_000


def documents() -> Iterator[str]:
    for story in tagged_stories(STORIES):
        yield " ".join(map(_written, story))


def tagged_stories(count: int, seed: int = 0) -> Iterator[list[TaggedWords]]:
    rng = random.Random(seed)
    for _ in range(count):
        day = rng.choice(list(TENSES))
        story = [_sentence(rng, TENSES[day]) for _ in range(rng.randint(2, 5))]
        if rng.random() < 0.5:
            story[0].insert(0, (day, "ADV"))
        yield [[(first.capitalize(), tag), *rest] for (first, tag), *rest in story]


def _written(sentence: TaggedWords) -> str:
    return "".join(word if tag == "PUNCT" else f" {word}" for word, tag in sentence).lstrip()


def _pick(rng: random.Random, words: str) -> str:
    return rng.choice(words.split())


def _sentence(rng: random.Random, tense: str) -> TaggedWords:
    words = _clause(rng, tense)
    if rng.random() < 0.25:
        words += [(",", "PUNCT"), (_pick(rng, "kaj sed"), "CCONJ"), *_clause(rng, tense)]
    return [*words, (".", "PUNCT")]


def _clause(rng: random.Random, tense: str) -> TaggedWords:
    form = rng.random()
    if form < 0.2:
        kind = rng.choice(list(NOUNS))
        number = rng.choice(["", "j"])
        adjective = _pick(rng, ADJECTIVES[kind]) + number
        return [*_noun_phrase(rng, kind, number), ("est" + tense, "AUX"), (adjective, "ADJ")]
    if rng.random() < 0.4:
        words = [(_pick(rng, PRONOUNS), "PRON")]
    else:
        words = _noun_phrase(rng, "person", rng.choice(["", "j"]))
    if rng.random() < 0.2:
        words.append((_pick(rng, ADVERBS), "ADV"))
    if form < 0.7:
        kind = rng.choice(list(OBJECTS_OF_VERBS))
        verb = _pick(rng, OBJECTS_OF_VERBS[kind]) + tense
        return [*words, (verb, "VERB"), *_noun_phrase(rng, kind, rng.choice(["n", "jn"]))]
    # `en la domo` is where something happens; `en la domon` is where it goes.
    verbs, case = rng.choice([(VERBS_OF_REST, ""), (VERBS_OF_MOTION, "n")])
    place = _noun_phrase(rng, "place", rng.choice(["", "", "j"]) + case)
    return [*words, (_pick(rng, verbs) + tense, "VERB"), ("en", "ADP"), *place]


def _noun_phrase(rng: random.Random, kind: str, ending: str) -> TaggedWords:
    words = [("la", "DET")] if rng.random() < 0.75 else []
    if rng.random() < 0.7:
        words.append((_pick(rng, ADJECTIVES[kind]) + ending, "ADJ"))
    return [*words, (_pick(rng, NOUNS[kind]) + ending, "NOUN")]
