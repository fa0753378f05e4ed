"""New word strings and lone words, spliced from aligned recordings."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.random import Generator

from roomprint.arrays import FloatArray, IntArray
from roomprint.audio import resample
from roomprint.recognition import HOP
from roomprint.recognition.grammar import Vocabulary
from roomprint.recognition.hmms import Hmms
from roomprint.recognition.utterances import MARGIN
from roomprint.rows import RATE_HZ
from roomprint.training.recognizer.corpus import NO_UNIT, Clip, by_speaker
from roomprint.training.recognizer.pieces import Piece, other_words, packaged_clips, pieces_of
from roomprint.training.store import Store, write_shard

OTHER_SHARE, OTHER_SHARE_WITH_UNITS = 0.17, 0.36  # of strings that hold no word
STRAY_OTHER_SHARE = 0.03  # of the pieces of the other strings
LONE_WORD_SHARE = 0.48  # the other lone sounds are of four kinds:
LONE_OTHER_SHARES = (
    0.52,
    0.22,
    0.18,
    0.08,
)  # another word, any other sound, halves of two words, a reversed one
FOLLOWING_SHARE = 0.5  # of words that are followed by the one that was spoken next
PAUSE_SHARE, LONGEST_PAUSE = 0.15, 60  # of words, and in frames
SPEEDS, GAINS = (0.85, 1.18), (0.75, 1.25)
TALKATIVE_EXPONENT = 0.8  # a speaker is drawn as often as this power of their words
BRIEF_FRAMES = (25, 110)

Stretch = tuple[int, slice]
"""A piece's index, and some of its frames."""


@dataclass(frozen=True)
class Strings:
    """Pieces, by their index in `samples` and `labels`. A speaker's are in the order of speaking.

    `others` holds the clips without words. `strangers` are words outside the vocabulary: those of
    transcripts, and those that stand alone in the other clips.
    """

    vocabulary: Vocabulary
    samples: Store
    labels: list[IntArray]
    speakers: list[range]
    shares: FloatArray
    others: range
    strangers: list[list[Stretch]]
    units: int

    @classmethod
    def of(cls, hmms: Hmms, clips: Sequence[Clip], shard: Path) -> "Strings":
        """Cut clips into words where `hmms` align them, and keep their audio in `shard`."""
        vocabulary, wordless = hmms.vocabulary, [clip for clip in clips if not clip.words]
        groups = [*by_speaker([clip for clip in clips if clip.words]), wordless + packaged_clips(vocabulary)]
        labels: list[IntArray] = []
        ranges = []
        strangers: list[list[Stretch]] = [[], []]

        def signals() -> Iterator[list[FloatArray]]:
            for group in groups:
                first = len(labels)
                for piece in (piece for clip in group for piece in pieces_of(hmms, clip)):
                    strangers[group is groups[-1]] += [
                        (len(labels), at) for at in other_words(piece, vocabulary)
                    ]
                    labels.append(piece.labels)
                    yield [piece.samples]
                ranges.append(range(first, len(labels)))

        samples, (*speakers, others) = write_shard(shard, signals()), ranges
        words = np.array([sum(labels[i][:, 0].min() < vocabulary.silence for i in own) for own in speakers])
        weights = words[words > 0] ** TALKATIVE_EXPONENT
        speakers = [own for own, count in zip(speakers, words, strict=True) if count]
        units = 1 + max(int(own[:, 1].max()) for own in labels)
        shares = weights / weights.sum()
        return cls(
            vocabulary, samples, labels, speakers, shares, others, list(filter(None, strangers)), units
        )

    def draw(self, rng: Generator, frames: int, *, lone: bool = False) -> Piece:
        """One speaker's words, or one `lone` sound, at a random speed and between margins of silence."""
        speed = round(rng.uniform(*SPEEDS), 2)
        count = int(frames * speed) + 2
        samples = np.zeros(count * HOP, np.float32)
        labels = np.tile([self.vocabulary.silence, NO_UNIT], (count, 1))
        for place, piece in self._lone(rng, count) if lone else self._string(rng, count):
            laid = piece[: count - place]
            samples[place * HOP : (place + len(laid)) * HOP] = laid.faded() * np.float32(rng.uniform(*GAINS))
            labels[place : place + len(laid)] = laid.labels
        faster = resample(samples, round(RATE_HZ * speed), RATE_HZ)
        return Piece(faster[: frames * HOP], labels[((np.arange(frames) + 0.5) * speed).astype(int)])

    def log_priors(self, rng: Generator) -> FloatArray:
        """The log of each column's share of the frames that `draw` gives."""
        columns = np.concatenate([self.draw(rng, 300).columns for _ in range(500)])
        return np.log((np.bincount(columns, minlength=self.vocabulary.other + 1) + 1) / len(columns))

    def _string(self, rng: Generator, count: int) -> Iterator[tuple[int, Piece]]:
        """Pieces, each with its first frame."""
        first, stop = int(rng.integers(MARGIN // 2, MARGIN + 5)), count - int(rng.integers(12, 50))
        wordless = rng.random() < (OTHER_SHARE_WITH_UNITS if self.units else OTHER_SHARE)
        speaker, place, index = self._speaker(rng), first, None
        while place < stop:
            if wordless:
                piece = self._other(rng, stop - place)
            elif rng.random() < STRAY_OTHER_SHARE:
                piece = self._stranger(rng)
            else:
                follows = index is not None and rng.random() < FOLLOWING_SHARE
                index = ((index or 0) + 1) % len(speaker) if follows else int(rng.integers(len(speaker)))
                piece = self._piece(speaker[index])
            if place + len(piece) > stop + 10 and place > first:
                return
            yield place, piece
            place += len(piece) + (int(rng.integers(LONGEST_PAUSE)) if rng.random() < PAUSE_SHARE else 0)

    def _lone(self, rng: Generator, count: int) -> Iterator[tuple[int, Piece]]:
        if rng.random() < LONE_WORD_SHARE:
            piece = self._word(rng, self._speaker(rng))
        else:
            kinds = self._stranger, self._brief_other, self._halves, self._reversed
            piece = kinds[rng.choice(len(kinds), p=LONE_OTHER_SHARES)](rng)
        yield min(int(rng.integers(MARGIN // 2, MARGIN + 5)), max(count - len(piece), 0) // 2), piece

    def _piece(self, index: int) -> Piece:
        return Piece(self.samples[index], self.labels[index])

    def _speaker(self, rng: Generator) -> range:
        return self.speakers[rng.choice(len(self.speakers), p=self.shares)]

    def _word(self, rng: Generator, speaker: range) -> Piece:
        """One that is in the vocabulary."""
        while (
            piece := self._piece(speaker[rng.integers(len(speaker))])
        ).columns.min() >= self.vocabulary.silence:
            pass
        return piece

    def _other(self, rng: Generator, frames: int) -> Piece:
        """At most so many frames of a clip without words."""
        piece = self._piece(self.others[rng.integers(len(self.others))])
        return piece[int(rng.integers(max(len(piece) - frames, 0) + 1)) :][:frames]

    def _brief_other(self, rng: Generator) -> Piece:
        return self._other(rng, int(rng.integers(*BRIEF_FRAMES)))

    def _stranger(self, rng: Generator) -> Piece:
        if not self.strangers:
            return self._reversed(rng)
        kind = self.strangers[rng.integers(len(self.strangers))]
        index, frames = kind[rng.integers(len(kind))]
        return self._piece(index)[frames]

    def _halves(self, rng: Generator) -> Piece:
        """One word's start and another's end, in one voice: only the whole of a word is that word."""
        speaker = self._speaker(rng)
        first, second = self._word(rng, speaker), self._word(rng, speaker)
        if first.columns.min() == second.columns.min():
            second = self._stranger(rng)
        share = rng.uniform(0.42, 0.58)
        halves = first[: int(share * len(first))], second[int(share * len(second)) :]
        joined = Piece(
            np.concatenate([one.faded() for one in halves]), np.vstack([one.labels for one in halves])
        )
        return joined.as_other(self.vocabulary)

    def _reversed(self, rng: Generator) -> Piece:
        word = self._word(rng, self._speaker(rng))
        return Piece(word.samples[::-1], word.labels[::-1]).as_other(self.vocabulary)
