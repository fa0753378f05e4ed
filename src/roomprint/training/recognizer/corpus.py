"""Transcribed dry speech from manifests, and the varied copies of it that HMMs are trained on."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path

import numpy as np
from numpy.random import Generator

from roomprint.arrays import FloatArray, IntArray
from roomprint.audio import resample
from roomprint.corpora.item import Item
from roomprint.errors import RoomprintError
from roomprint.metrics.words import transcript_words
from roomprint.recognition import HOP
from roomprint.recognition.cepstra import COEFFICIENTS, cepstra, mel_power
from roomprint.recognition.ratemap import CHANNELS, rate_map
from roomprint.recognition.streams import spectral_features
from roomprint.recognition.utterances import MARGIN, cut, levels_db, stretches
from roomprint.rows import RATE_HZ
from roomprint.simulation.conditions import NO_CHAIN, Conditions, Noise, NoiseKinds
from roomprint.simulation.mixer import Mixer
from roomprint.simulation.scene import NO_ROOM
from roomprint.training.loading import load_mono
from roomprint.training.material import split_groups
from roomprint.training.store import write_shard

LONGEST_S = 60
FEWEST_SAYINGS_LEFT = 50  # of each word, for any recordings to be held out unasked
PITCHES, TEMPOS = (0.87, 1.13), (0.88, 1.2)
MOST_JOINED, LONE_SHARE = 5, 0.3
NO_UNIT = -1
FRAMES_PER_UNIT, MOST_UNITS = 2, 1000
SPECTRAL_FEATURES, CEPSTRAL_FEATURES = 2 * CHANNELS, 3 * COEFFICIENTS

# The HMMs learn from dry speech alone: often in faint noise, and sometimes by telephone.
DRY = Conditions(
    noise=Noise(
        share=0.5,
        snr_db=(22, 45),
        loud_share=0,
        kinds=NoiseKinds(recorded=0, steady=1, gusts=0, patter=0, babble=0, sound=0),
    ),
    chain=replace(NO_CHAIN, telephone_share=0.08),
)


@dataclass(frozen=True)
class Clip:
    """An utterance as recognition would cut it. Without words it is an example of other sound.

    `units` labels the speech sound of each frame, or is `NO_UNIT`.
    """

    samples: FloatArray
    words: tuple[str, ...]
    speaker: str
    units: IntArray


@dataclass(frozen=True)
class Example:
    """Both streams' features of one or several clips."""

    spectral: FloatArray
    cepstral: FloatArray
    words: tuple[str, ...]


def words_of(item: Item) -> tuple[str, ...]:
    if "text" not in item.columns:
        raise RoomprintError(f"{item.origin or item.name}: training needs a manifest with a text column")
    return transcript_words(item.text("text") or "")


def split_transcripts(manifests: Sequence[Path], vocabulary: Sequence[str]) -> tuple[list[Item], list[Item]]:
    """The rows to train on, and those to validate on. An empty `vocabulary` stands for every word.

    Where a word would be left with few sayings, only the rows that say `valid` are held out.
    """
    train, valid = (
        list(chain(*split_groups(manifests, "speaker", split, must_hold_out=False)))
        for split in ("train", "valid")
    )
    wanted = set(vocabulary or chain(*map(words_of, train + valid)))
    sayings = Counter(chain(*filter(wanted.issuperset, map(words_of, train))))
    if any(sayings[word] < FEWEST_SAYINGS_LEFT for word in wanted):
        train += [item for item in valid if item.text("split") != "valid"]
        valid = [item for item in valid if item.text("split") == "valid"]
    return train, valid


def read_clips(items: Sequence[Item], shard: Path) -> list[Clip]:
    """Rows with a `text` column, and perhaps `speaker` and `units`. Their audio is decoded into `shard`."""
    units = []

    def utterance(item: Item) -> list[FloatArray]:
        samples = load_mono(item)
        first, stop = _sounding_frames(item, samples)
        units.append(_units(item, len(samples) // HOP)[first : stop + 2 * MARGIN])
        return [cut(samples, first, stop)]

    store = write_shard(shard, map(utterance, items))
    return [
        Clip(samples, words_of(item), item.text("speaker") or "", own)
        for samples, item, own in zip(store, items, units, strict=True)
    ]


def _sounding_frames(item: Item, samples: FloatArray) -> tuple[int, int]:
    if not HOP <= len(samples) <= LONGEST_S * RATE_HZ:
        raise RoomprintError(
            f"{item.origin}: a row must last 0.01 to {LONGEST_S} s; set offset_s and duration_s"
        )
    found = stretches(levels_db(samples))
    if words_of(item) and not found:
        raise RoomprintError(f"{item.origin}: {item.name} has a transcript, but no speech can be heard in it")
    return (found[0][0], found[-1][1]) if found else (0, len(samples) // HOP)


def _units(item: Item, frames: int) -> IntArray:
    """Of each frame, and of a margin at both ends."""
    labels = (item.text("units") or "").split()
    if not all(label.isdecimal() and int(label) < MOST_UNITS for label in labels):
        raise RoomprintError(
            f"{item.origin}: units must be whole numbers under {MOST_UNITS}, parted by spaces"
        )
    given = np.array(labels, int).repeat(FRAMES_PER_UNIT)[:frames]
    return np.pad(given, (MARGIN, MARGIN + frames - len(given)), constant_values=NO_UNIT)


def by_speaker(clips: Sequence[Clip]) -> list[list[Clip]]:
    groups = defaultdict(list)
    for clip in clips:
        groups[clip.speaker].append(clip)
    return list(groups.values())


def varied(rng: Generator, clips: Sequence[Clip]) -> Iterator[Example]:
    """Each clip once, at another pitch and tempo, under the conditions `DRY`.

    Most single words are joined into strings, since an utterance's normalisation depends on all its words.
    """
    mixer = Mixer(conditions=DRY)
    for own in by_speaker(clips):
        waiting = [own[index] for index in rng.permutation(len(own))]
        while waiting:
            group = [waiting.pop()]
            is_joined = len(group[0].words) == 1 and rng.random() >= LONE_SHARE
            wanted = rng.integers(1, MOST_JOINED + 1) if is_joined else 0
            while waiting and waiting[-1].words and len(group) < wanted:
                group.append(waiting.pop())
            pitch, tempo = rng.uniform(*PITCHES), rng.uniform(*TEMPOS)
            dry = resample(_joined(rng, group), int(round(RATE_HZ * pitch, -2)), RATE_HZ)
            heard = mixer.scene(rng, dry, NO_ROOM).heard
            rates, power = (at_tempo(measure(heard), tempo / pitch) for measure in (rate_map, mel_power))
            words = tuple(word for clip in group for word in clip.words)
            yield Example(spectral_features(rates), cepstra(power), words)


def on_disk(examples: Iterable[Example], shard: Path) -> list[Example]:
    """The same examples, mapped from `shard`."""
    transcripts = []

    def features(example: Example) -> list[FloatArray]:
        transcripts.append(example.words)
        return [np.hstack([example.spectral, example.cepstral])]

    store = write_shard(shard, map(features, examples))
    both = (flat.reshape(-1, SPECTRAL_FEATURES + CEPSTRAL_FEATURES) for flat in store)
    return [
        Example(frames[:, :SPECTRAL_FEATURES], frames[:, SPECTRAL_FEATURES:], words)
        for frames, words in zip(both, transcripts, strict=True)
    ]


def _joined(rng: Generator, group: Sequence[Clip]) -> FloatArray:
    """With the outer margins whole, and pauses of random length."""
    trims = [0, *(rng.integers(MARGIN // 2, MARGIN + 1, len(group) - 1) * HOP), 0]
    parts = [clip.samples[trims[i] : len(clip.samples) - trims[i + 1]] for i, clip in enumerate(group)]
    return np.concatenate(parts)


def at_tempo(features: FloatArray, tempo: float) -> FloatArray:
    """Features read `tempo` times as fast."""
    places = np.arange(0, len(features) - 1, tempo)
    before, share = places.astype(int), (places % 1).astype(np.float32)[:, None]
    return features[before] * (1 - share) + features[before + 1] * share
