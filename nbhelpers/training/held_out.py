"""Keeping test examples apart from those that are trained on."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence

from nbhelpers.errors import NbhelpersError
from nbhelpers.system.storage import digest


def hold_out[Example](
    examples: Sequence[Example], key: Callable[[Example], Hashable], kind: Callable[[Example], str]
) -> tuple[list[Example], list[Example]]:
    """Four fifths to train on and one to test on, of each kind. Equal keys stay together."""
    by_kind: dict[str, list[Hashable]] = defaultdict(list)
    for own, example in {key(example): example for example in examples}.items():
        by_kind[kind(example)].append(own)
    # By a hash, so that neither the seed nor the order of the rows changes the test.
    held = {own for keys in by_kind.values() for own in sorted(keys, key=digest)[4::5]}
    if not held:
        raise NbhelpersError("There are too few examples to hold a fifth out. Add more, or --test.")
    return [x for x in examples if key(x) not in held], [x for x in examples if key(x) in held]


def unseen[Example](
    test: Sequence[Example], train: Sequence[Example], key: Callable[[Example], Hashable], what: str
) -> list[Example]:
    """The test examples that training lacks. Any other would be scored for being remembered."""
    seen = set(map(key, train))
    kept = [example for example in test if key(example) not in seen]
    if test and not kept:
        raise NbhelpersError(f"All of the test {what} are among the training {what}.")
    if repeated := len(test) - len(kept):
        print(f"{repeated:,} of {len(test):,} test {what} are trained on too, and are not scored.")
    return kept
