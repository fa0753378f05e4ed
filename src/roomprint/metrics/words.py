"""Word error. Case and punctuation do not count, and "oh" equals "zero"."""

import math
import re
from collections.abc import Iterable


def split_words(text: str) -> list[str]:
    return ["zero" if word == "oh" else word for word in re.findall(r"(?:[^\W_]|')+", text.lower())]


def word_errors(reference: str, estimate: str) -> int:
    """The fewest substitutions, deletions and insertions that turn one text into the other."""
    expected = split_words(reference)
    costs = list(range(len(expected) + 1))
    for word in split_words(estimate):
        previous, costs = costs, [costs[0] + 1]
        for index, other in enumerate(expected):
            costs.append(min(previous[index + 1] + 1, costs[-1] + 1, previous[index] + (word != other)))
    return costs[-1]


def word_error_rate(references: Iterable[str], estimates: Iterable[str]) -> float:
    """Errors per reference word over all utterances, as a share; insertions can take it above 1."""
    errors = words = 0
    for reference, estimate in zip(references, estimates, strict=True):
        errors += word_errors(reference, estimate)
        words += len(split_words(reference))
    return errors / words if words else math.nan
