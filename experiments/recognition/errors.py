"""Missed, wrong and false words of `recognize`."""

from collections.abc import Sequence
from difflib import SequenceMatcher
from functools import cache
from itertools import pairwise
from pathlib import Path

import numpy as np

import roomprint
from experiments.recognition.material import LoneWords, commands_model
from experiments.room.bench import Bench, Table
from roomprint.api.recognize import MASKS, Word
from roomprint.corpora.inputs import Item
from roomprint.metrics.words import transcript_words, word_error_rate

CONDITIONS = ("dry", "moderate", "strong", "noisy")
THRESHOLDS = (0, 0.2, 0.4, 0.6, 0.8, 0.95)
CONFIDENCE_EDGES = (0, 0.2, 0.5, 0.8, 0.95, 1.001)


@cache
def _words(path: str, mask: str, model: Path | None, least: float | None) -> list[Word]:
    return roomprint.recognize(path, mask=mask, model=model, min_confidence=least).words or []


def texts(
    items: Sequence[Item], mask: str = "auto", least: float | None = None, model: Path | None = None
) -> list[str]:
    """One pass serves all thresholds but the default, which goes by a word's company."""
    found = (_words(item.path, mask, model, None if least is None else 0) for item in items)
    return [" ".join(word.word for word in words if word.confidence >= (least or 0)) for words in found]


def are_right(reference: str, words: Sequence[str]) -> np.ndarray:
    """Whether each of `words` matches one of the reference's, in order."""
    said, found = (transcript_words(text.replace("oh", "zero")) for text in (reference, " ".join(words)))
    right = np.zeros(len(words), bool)
    for block in SequenceMatcher(None, said, found, autojunk=False).get_matching_blocks():
        right[block.b : block.b + block.size] = True
    return right


def error_of(items: Sequence[Item], found: Sequence[str]) -> str:
    return f"{100 * word_error_rate([item.columns['text'] for item in items], found):.1f}"


def _answered(found: Sequence[str]) -> str:
    return f"{100 * np.mean(list(map(bool, found))):.1f}"


def _lone(words: LoneWords, **how: object) -> tuple[str, str]:
    return error_of(words.own, texts(words.own, **how)), _answered(texts(words.others, **how))


def word_error(bench: Bench) -> Table:
    yield "`--mask`", *CONDITIONS
    conditions = [bench.items(f"digits-{name}") for name in CONDITIONS]
    for mask in MASKS:
        yield f"`{mask}`", *(error_of(items, texts(items, mask)) for items in conditions)


def false_words(bench: Bench) -> Table:
    yield (
        "`--mask`",
        "Lone digits wrong",
        "Other words",
        "Snippets",
        "Sounds",
        "Dry sentences",
        "In strong rooms",
    )
    for mask in MASKS:
        answered = [_answered(texts(bench.items(name), mask)) for name in ("snippets", "no-speech")]
        per_word = []
        for items in bench.items("sentences-dry"), bench.items("sentences-strong"):
            said, found = (
                len(" ".join(one).split()) for one in ([i.columns["text"] for i in items], texts(items, mask))
            )
            per_word.append(f"{100 * found / said:.1f}")
        yield f"`{mask}`", *_lone(LoneWords.of(bench), mask=mask), *answered, *per_word


def curve(bench: Bench) -> Table:
    yield "`--min-confidence`", "Lone digits wrong", "Other words", "Snippets", "`strong`", "`noisy`"
    for least in THRESHOLDS:
        strings = (bench.items(f"digits-{name}") for name in ("strong", "noisy"))
        yield (
            least,
            *_lone(LoneWords.of(bench), least=least),
            _answered(texts(bench.items("snippets"), least=least)),
            *(error_of(items, texts(items, least=least)) for items in strings),
        )


def reliability(bench: Bench) -> Table:
    """Of the words that `auto` finds in digit strings, lone words, snippets and sentences."""
    names = [*(f"digits-{name}" for name in CONDITIONS), "snippets", "sentences-dry", "sentences-strong"]
    chances, right = [], []
    for item in [*bench.table("commands"), *(item for name in names for item in bench.items(name))]:
        words = _words(item.path, "auto", None, 0)
        chances += [word.confidence for word in words]
        right += are_right(item.text("text") or "", [word.word for word in words]).tolist()
    yield "Confidence", "Words", "Their mean confidence", "Right"
    for low, high in pairwise(CONFIDENCE_EDGES):
        if (own := (low <= np.array(chances)) & (np.array(chances) < high)).any():
            means = (f"{np.mean(values, where=own):.2f}" for values in (chances, right))
            yield f"{low:g} to {min(high, 1):g}", own.sum(), *means


def own_vocabulary(bench: Bench) -> Table:
    yield "Trained on", "Commands wrong", "Other words"
    for name, with_others in ("The ten commands alone", False), ("Those, and other words", True):
        model = commands_model(bench, with_others=with_others)
        yield name, *_lone(LoneWords.of(bench, model), model=model)


TABLES = [word_error, false_words, curve, reliability]
