"""Whole-word HMMs from transcripts alone: a flat start, then Viterbi re-estimation."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.random import Generator

from roomprint.arrays import BoolArray, FloatArray, IntArray
from roomprint.errors import RoomprintError
from roomprint.recognition.decoder import Route, Span, viterbi
from roomprint.recognition.grammar import OTHER_CLASSES, SILENCE_CLASSES, Vocabulary
from roomprint.recognition.hmms import STREAMS, Hmms
from roomprint.recognition.mixtures import Mixtures
from roomprint.recognition.ratemap import CHANNELS
from roomprint.training.progress import Progress, quietly
from roomprint.training.recognizer.corpus import Example
from roomprint.training.recognizer.gaussians import MOST_FRAMES, clusters, draw, fit_mixtures

FRAMES_PER_STATE = 2.2
EARLY_PASSES = (1, 1, 2, 1, 2, 3)  # Gaussians per state, on a sample of the examples
ROUGH_PASSES = 3  # of those, before the words get their final number of states
EARLY_EXAMPLES = 700
COMPONENTS = 6
LEAST_DEVIATION = np.repeat([0.05, 0.008], CHANNELS)  # of rates and of their deltas
INHERITED_FRAMES = 400  # what a state of the starting model weighs, in frames of new speech
ALIGNMENT_OTHER_COST = 2.0

Aligned = list[tuple[Example, IntArray]]
"""Examples with the column of each frame."""


def train_hmms(
    rng: Generator,
    words: Sequence[str],
    examples: Sequence[Example],
    *,
    start: Hmms | None = None,
    progress: Progress = quietly,
) -> Hmms:
    """Models of `words`. Other words in the examples, and examples without words, teach what to reject.

    `start` lends what it knows: silence, other sound, and the words that it shares.
    """
    sample = _covering_sample(rng, words, _within(words, examples))
    sample += [example for example in examples if not example.words][: EARLY_EXAMPLES // 10]

    # Rough models, sized by their spelling, find out how long each word lasts.
    spoken = [example for example in sample if example.words]
    per_letter = sum(_loud(e).sum() for e in spoken) / sum(len(word) + 3 for e in spoken for word in e.words)
    vocabulary = _sized({word: 0.7 * per_letter * (len(word) + 3) for word in words}, start)
    inherited = _inherited(rng, vocabulary, start)
    frames = _Frames.of(rng, vocabulary, [(e, _flat_start(vocabulary, e)) for e in sample], inherited)
    passes = [*((count, sample) for count in EARLY_PASSES), (COMPONENTS // 2, examples)]
    for done, (components, chosen) in enumerate(passes):
        progress("Training HMMs", done, len(passes) + 1)
        cepstral = fit_mixtures(rng, frames.cepstral, frames.states, components=components)
        routes = [
            (e, route)
            for e in chosen
            if (route := align(vocabulary, frames.stays, cepstral, e.cepstral, e.words))
        ]
        if done == ROUGH_PASSES - 1:
            vocabulary, aligned = _resized(vocabulary, routes, start)
            inherited = _inherited(rng, vocabulary, start)
        else:
            aligned = [(example, route.columns) for example, route in routes]
        frames = _Frames.of(rng, vocabulary, aligned, inherited)

    spectral = fit_mixtures(
        rng, frames.spectral, frames.states, components=COMPONENTS, least_deviation=LEAST_DEVIATION
    )
    cepstral = fit_mixtures(rng, frames.cepstral, frames.states, components=COMPONENTS)
    progress("Training HMMs", len(passes) + 1, len(passes) + 1)
    return Hmms(vocabulary, frames.stays, spectral, cepstral)


def _sized(durations: Mapping[str, float], start: Hmms | None) -> Vocabulary:
    """States in proportion to each word's frames. A word that `start` knows keeps its states."""
    states = {
        word: int(np.clip(round(frames / FRAMES_PER_STATE), 4, 40)) for word, frames in durations.items()
    }
    known = dict(zip(start.vocabulary.words, start.vocabulary.states, strict=True)) if start else {}
    return Vocabulary(tuple(states), tuple(known.get(word, count) for word, count in states.items()))


def _resized(
    old: Vocabulary, routes: Sequence[tuple[Example, Route]], start: Hmms | None
) -> tuple[Vocabulary, Aligned]:
    """A vocabulary sized by the words' median durations, each spoken word spread evenly over its states."""
    durations: dict[str, list[int]] = {word: [] for word in old.words}
    for example, route in routes:
        for word, span in word_spans(old, route, example.words):
            durations[word].append(span.stop - span.start)
    new = _sized({word: float(np.median(frames or [0])) for word, frames in durations.items()}, start)
    aligned = []
    for example, route in routes:
        columns = route.columns + new.silence - old.silence
        for word, span in word_spans(old, route, example.words):
            columns[span.start : span.stop] = _spread(
                new.chains[new.words.index(word)], span.stop - span.start
            )
        aligned.append((example, columns))
    return new, aligned


def word_spans(vocabulary: Vocabulary, route: Route, words: Sequence[str]) -> list[tuple[str, Span]]:
    """Where `align` found each of the transcript's words that is in the vocabulary."""
    spans = [span for span in route.spans if span.unit % 2]
    return [(word, span) for word, span in zip(words, spans, strict=False) if word in vocabulary.words]


def _spread(chain: IntArray, frames: int) -> IntArray:
    return chain[np.linspace(0, len(chain), frames, endpoint=False).astype(int)]


def align(
    vocabulary: Vocabulary, stays: FloatArray, mixtures: Mixtures, features: FloatArray, words: Sequence[str]
) -> Route | None:
    """The best path through a transcript; an empty one stands for other sound. None if it is too long."""
    likelihoods = mixtures.log_likelihoods(features)
    scores = vocabulary.pool(likelihoods)
    scores[:, vocabulary.other] -= ALIGNMENT_OTHER_COST
    path = viterbi(scores, vocabulary.transcript(words or [""]), stays)
    if path:  # other sound has pauses that no transcript marks
        pause = scores[:, vocabulary.silence] >= likelihoods[:, vocabulary.silence :].max(axis=1)
        path.columns[pause & (path.columns == vocabulary.other)] = vocabulary.silence
    return path


@dataclass(frozen=True)
class _Frames:
    """Frames of both streams, and the mixture that each belongs to."""

    spectral: FloatArray
    cepstral: FloatArray
    states: IntArray
    stays: FloatArray

    @classmethod
    def of(cls, rng: Generator, vocabulary: Vocabulary, aligned: Aligned, inherited: Aligned) -> "_Frames":
        spoken = np.concatenate([np.zeros(0, int), *(columns for _, columns in aligned)])
        size = vocabulary.other + 1
        visits = np.bincount(spoken[np.flatnonzero(np.diff(spoken))], minlength=size)
        stays = np.clip(1 - (visits + 1) / (np.bincount(spoken, minlength=size) + FRAMES_PER_STATE), 0.3, 0.9)

        pairs = aligned + inherited
        columns = np.concatenate([columns for _, columns in pairs])
        kept = _enough_frames(rng, vocabulary, columns)
        own = np.split(kept, np.cumsum([len(columns) for _, columns in pairs])[:-1])
        spectral, cepstral = (
            np.concatenate([getattr(e, stream)[rows] for (e, _), rows in zip(pairs, own, strict=True)])
            for stream in STREAMS
        )
        columns = columns[kept]
        for word, chain in zip(vocabulary.words, vocabulary.chains, strict=True):
            if not np.isin(chain, columns).all():
                raise RoomprintError(f"no recording with {word!r} is long enough for its transcript")
        if np.sum(columns == vocabulary.other) < 10 * OTHER_CLASSES:  # then the words' own sounds stand in
            extra = rng.choice(np.flatnonzero(columns < vocabulary.silence), 100 * OTHER_CLASSES)
            spectral, cepstral = (np.concatenate([stream, stream[extra]]) for stream in (spectral, cepstral))
            columns = np.append(columns, np.full(len(extra), vocabulary.other))

        return cls(spectral, cepstral, with_classes(rng, vocabulary, columns, spectral), stays)


def with_classes(rng: Generator, vocabulary: Vocabulary, columns: IntArray, features: FloatArray) -> IntArray:
    """The mixture of each frame: those of silence and of other sound are divided among their classes."""
    states = columns.copy()
    for column, first, count in (
        (vocabulary.silence, vocabulary.silence, SILENCE_CLASSES),
        (vocabulary.other, vocabulary.silence + SILENCE_CLASSES, OTHER_CLASSES),
    ):
        members = np.flatnonzero(columns == column)
        states[members] = first + clusters(rng, features[members], count)
    return states


def _enough_frames(rng: Generator, vocabulary: Vocabulary, columns: IntArray) -> BoolArray:
    """Which frames to bring into memory: of each column, about as many as its mixtures can use."""
    states = np.append(np.ones(vocabulary.silence), [SILENCE_CLASSES, OTHER_CLASSES])
    counts = np.bincount(columns, minlength=len(states))
    return rng.random(len(columns)) * counts[columns] < MOST_FRAMES * states[columns]


def _within(words: Sequence[str], examples: Sequence[Example]) -> list[Example]:
    """The examples that hold nothing but `words`."""
    whole = [example for example in examples if example.words and set(example.words) <= set(words)]
    if missing := set(words).difference(*(example.words for example in whole)):
        raise RoomprintError(f"{min(missing)!r} occurs in no transcript that is wholly within the vocabulary")
    return whole


def _covering_sample(rng: Generator, words: Sequence[str], examples: Sequence[Example]) -> list[Example]:
    """About `EARLY_EXAMPLES` at random, and enough of each rare word."""
    order = rng.permutation(len(examples)).tolist()
    chosen = set(order[:EARLY_EXAMPLES])
    for word in words:
        chosen.update([index for index in order if word in examples[index].words][:30])
    return [examples[index] for index in sorted(chosen)]


def _loud(example: Example) -> BoolArray:
    """Which frames are more likely speech than silence, by their level alone."""
    level = example.spectral[:, :CHANNELS].mean(axis=1)
    quiet, loud = np.percentile(level, [15, 95])
    return level > quiet + 0.2 * (loud - quiet)


def _flat_start(vocabulary: Vocabulary, example: Example) -> IntArray:
    """The loud frames shared evenly among the transcript's states."""
    chain = np.concatenate(vocabulary.transcript(example.words or [""]).chains[1::2])
    columns, loud = np.full(len(example.cepstral), vocabulary.silence), _loud(example)
    columns[loud] = _spread(chain, int(loud.sum()))
    return columns


def _inherited(rng: Generator, vocabulary: Vocabulary, start: Hmms | None) -> Aligned:
    """Frames drawn from the starting model, with their columns. As training data they act as a prior."""
    if start is None:
        return []
    old, columns = shared_columns(start.vocabulary, vocabulary)
    classes = start.vocabulary.silence + np.arange(SILENCE_CLASSES + OTHER_CLASSES)
    states = np.repeat(np.append(old[:-2], classes), INHERITED_FRAMES)
    columns = np.append(columns[:-2], np.repeat(columns[-2:], [SILENCE_CLASSES, OTHER_CLASSES]))
    example = Example(draw(rng, start.spectral, states), draw(rng, start.cepstral, states), ())
    return [(example, np.repeat(columns, INHERITED_FRAMES))]


def shared_columns(old: Vocabulary, new: Vocabulary) -> tuple[IntArray, IntArray]:
    """Where the states of the words in both lie in each, followed by silence and other sound."""
    shared = [word for word in new.words if word in old.words]
    before, after = (
        np.concatenate(
            [*(each.chains[each.words.index(word)] for word in shared), [each.silence, each.other]]
        )
        for each in (old, new)
    )
    return before, after


def broadened(hmms: Hmms, like: Hmms, share: float) -> Hmms:
    """The HMMs with no word's Gaussian narrower than `share` of what is typical of the words of `like`."""
    streams: dict[str, Any] = {}
    for name in STREAMS:
        words = getattr(like, name).select(states=slice(like.vocabulary.silence))
        variances = np.sum(np.exp(words.log_weights)[..., None] * words.deviations**2, axis=0).mean(axis=0)
        streams[name] = no_narrower(getattr(hmms, name), hmms.vocabulary, share * np.sqrt(variances))
    return replace(hmms, **streams)


def no_narrower(mixtures: Mixtures, vocabulary: Vocabulary, deviations: FloatArray | float) -> Mixtures:
    """The mixtures with at least these deviations in the words' states."""
    is_word = np.arange(mixtures.deviations.shape[1])[:, None] < vocabulary.silence
    return replace(mixtures, deviations=np.maximum(mixtures.deviations, is_word * deviations, dtype="f4"))
