"""Keeping test examples apart from those that are trained on."""

from collections.abc import Callable, Hashable, Sequence

from nbhelpers.errors import NbhelpersError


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
