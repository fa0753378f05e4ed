"""Fit the weights of `recognition.confidence`, on the shipped digits and on a vocabulary of few examples."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from scipy.optimize import minimize
from scipy.signal import fftconvolve

from experiments.recognition.errors import CONDITIONS, are_right
from experiments.recognition.material import commands_model
from experiments.room.bench import Bench, Table, samples_of
from roomprint.api.models import model_of
from roomprint.api.recognize import MASKS
from roomprint.arrays import FloatArray, amplitude
from roomprint.errors import UsageError
from roomprint.recognition.confidence import WEIGHTS
from roomprint.recognition.scoring import scorer_of
from roomprint.recognition.transcriber import Transcriber
from roomprint.recognition.utterances import Splitter
from roomprint.rows import RATE_HZ
from roomprint.simulation.shaping import excerpt, pick
from roomprint.simulation.variations import from_onset

RIDGE = 1.0
ROOMS_PER_WORD, SNR_DB = 2, (10, 40)

Clips = Sequence[tuple[str, FloatArray]]
"""What was said, and the samples."""


def conditions(bench: Bench, names: Sequence[str]) -> Clips:
    return [(item.text("text") or "", samples_of(item.path)) for name in names for item in bench.items(name)]


def lone_words(bench: Bench) -> Iterator[tuple[str, FloatArray]]:
    """Each as it was recorded, and in rooms with noise."""
    rng = np.random.default_rng(0)
    responses = [from_onset(samples_of(item.path))[:RATE_HZ] for item in bench.table("rooms")]
    noises = [samples_of(item.path) for item in bench.table("noise")]
    for item in bench.table("commands"):
        yield item.columns["text"], (dry := samples_of(item.path))
        for _ in range(ROOMS_PER_WORD):
            heard = fftconvolve(np.pad(dry, RATE_HZ // 4), pick(rng, responses))[: len(dry) + RATE_HZ]
            noise = excerpt(rng, pick(rng, noises), len(heard))
            heard += noise * heard.std() / noise.std() * amplitude(-rng.uniform(*SNR_DB))
            yield item.columns["text"], heard.astype(np.float32)


def examples(clips: Clips, mask: str, model: Path | None) -> Iterator[tuple[str, FloatArray, bool]]:
    """For each word that is found: its scorer, its cues, and whether it is right."""
    for text, samples in clips:
        models = (
            model_of(kind, model if kind == "recognizer" else None) for kind in ("recognizer", "mask", "room")
        )
        transcriber, splitter = Transcriber(RATE_HZ, mask, *models), Splitter()
        found = [transcriber.decoded(one.samples) for one in (*splitter.push(samples), *splitter.finish())]
        right = iter(are_right(text, [word for decoded, _, _ in found for word in decoded.words]))
        for decoded, rule, _ in found:
            scorer = scorer_of(transcriber.recognizer.hmms, rule)
            yield from ((scorer, cues, next(right)) for cues in decoded.cues)


def logistic_weights(cues: FloatArray, right: FloatArray) -> FloatArray:
    """The constant, then a weight for each cue."""
    mean, spread = cues.mean(axis=0), cues.std(axis=0) + 1e-9
    standard, signs = (cues - mean) / spread, 2.0 * right - 1

    def cost(weights: FloatArray) -> float:
        return (
            np.logaddexp(0, -signs * (weights[0] + standard @ weights[1:])).sum()
            + RIDGE * weights[1:] @ weights[1:]
        )

    constant, *weights = minimize(cost, np.zeros(1 + cues.shape[1])).x
    return np.append(constant - weights @ (mean / spread), weights / spread)


def weights(bench: Bench) -> Table:
    if bench.split != "valid":
        raise UsageError("the weights are fitted on the valid split")
    lone, other = list(lone_words(bench)), conditions(bench, ["snippets", "no-speech"])
    strings = conditions(bench, [f"{kind}-{name}" for kind in ("digits", "sentences") for name in CONDITIONS])
    own = commands_model(bench, with_others=False)
    found = [
        example
        for mask in MASKS
        for model, clips in ((None, [*lone, *other, *strings]), (own, [*lone, *other]))
        for example in examples(clips, mask, model)
    ]
    yield "Name", "Words", "Weights"
    for name in WEIGHTS:
        cues, right = zip(*(example[1:] for example in found if example[0] == name), strict=True)
        yield name, len(right), tuple(logistic_weights(np.array(cues), np.array(right)).round(2).tolist())
