"""Recordings cut into words and other sounds, which are labelled frame by frame."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby, pairwise
from pathlib import Path

import numpy as np

from roomprint.arrays import FloatArray, IntArray
from roomprint.corpora.item import Item
from roomprint.recognition import HOP
from roomprint.recognition.cepstra import cepstra, mel_power
from roomprint.recognition.grammar import Vocabulary
from roomprint.recognition.hmms import Hmms
from roomprint.training.loading import load_mono
from roomprint.training.recognizer.corpus import NO_UNIT, Clip
from roomprint.training.recognizer.reestimation import align

OTHER_WORDS = Path(__file__).with_name("other_words.opus")
DIGITS = Path(__file__).with_name("digits.opus")
DIGIT_WORDS = {"zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", *"0123456789"}
# In frames.
KEPT_PAUSE = 6  # either side of a word
WORD_FRAMES = (18, 90)
WORD_PAUSE = 7  # parts two words that the transcript does not spell out
FADE = np.linspace(0, 1, 32, dtype=np.float32)


@dataclass(frozen=True)
class Piece:
    """Sound and its `labels`, `(frames, 2)`: each frame's column of the scores, and its unit."""

    samples: FloatArray
    labels: IntArray

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, frames: slice) -> "Piece":
        start, stop, _ = frames.indices(len(self))
        return Piece(self.samples[start * HOP : stop * HOP], self.labels[start:stop])

    @property
    def columns(self) -> IntArray:
        return self.labels[:, 0]

    def faded(self) -> FloatArray:
        """The samples, without clicks at their ends."""
        samples = self.samples.copy()
        samples[: len(FADE)] *= FADE
        samples[-len(FADE) :] *= FADE[::-1]
        return samples

    def as_other(self, vocabulary: Vocabulary) -> "Piece":
        columns = np.where(self.columns == vocabulary.silence, vocabulary.silence, vocabulary.other)
        return Piece(self.samples, np.column_stack([columns, np.full(len(self), NO_UNIT)]))


def pieces_of(hmms: Hmms, clip: Clip) -> list[Piece]:
    """Each word of the vocabulary, and each run of other words, with a little of the pauses around it.

    A clip without words is one piece.
    """
    vocabulary = hmms.vocabulary
    route = align(vocabulary, hmms.stays, hmms.cepstral, cepstra(mel_power(clip.samples)), clip.words)
    if route is None:
        return []
    samples = clip.samples / (clip.samples.std() + np.float32(1e-9))
    whole = Piece(samples, np.column_stack([route.columns, clip.units]))
    if not clip.words:
        return [whole]
    spans = []
    spoken = [span for span in route.spans if span.unit % 2]
    for known, group in groupby(spoken, lambda span: clip.words[span.unit // 2] in vocabulary.words):
        own = [(span.start, span.stop) for span in group]
        spans += own if known else [(own[0][0], own[-1][1])]
    limits = [0, *((before[1] + after[0]) // 2 for before, after in pairwise(spans)), len(whole)]
    return [
        whole[max(earliest, start - KEPT_PAUSE) : min(latest, stop + KEPT_PAUSE)]
        for (start, stop), (earliest, latest) in zip(spans, pairwise(limits), strict=True)
    ]


def other_words(piece: Piece, vocabulary: Vocabulary) -> Iterator[slice]:
    """Where a piece holds other sound that is as long as a word, and stands between pauses."""
    frames = np.flatnonzero(piece.columns == vocabulary.other)
    for run in np.split(frames, np.flatnonzero(np.diff(frames) > WORD_PAUSE) + 1):
        if len(run) and WORD_FRAMES[0] <= run[-1] - run[0] <= WORD_FRAMES[1]:
            yield slice(max(run[0] - KEPT_PAUSE // 2, 0), run[-1] + 1 + KEPT_PAUSE // 2)


def packaged_clips(vocabulary: Vocabulary) -> list[Clip]:
    """Common English words by synthetic voices, so that every recogniser learns to reject some."""
    paths = [OTHER_WORDS] if DIGIT_WORDS.intersection(vocabulary.words) else [OTHER_WORDS, DIGITS]
    parts = []
    for samples in (load_mono(Item(str(path))) for path in paths):
        frames = samples[: len(samples) // HOP * HOP].reshape(-1, HOP)
        parts += np.array_split(frames, 30)
    return [Clip(part.ravel(), (), "", np.full(len(part), NO_UNIT)) for part in parts]
