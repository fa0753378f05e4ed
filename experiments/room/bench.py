"""The benchmark's clips, analysed once, and the corpus that they were made from."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import compress
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike
from scipy.signal import fftconvolve

import roomprint
from roomprint.arrays import FloatArray
from roomprint.corpora.inputs import Item, read_inputs
from roomprint.estimation.model import RoomModel
from roomprint.rows import BANDS_HZ, MID_BANDS, RATE_HZ
from roomprint.simulation.shaping import excerpt
from roomprint.training.loading import load_mono

Table = Iterator[Sequence[object]]  # the titles, then the rows


@dataclass(frozen=True)
class Condition:
    items: list[Item]
    rows: list[roomprint.Analysis]

    def estimate(self, key: str) -> FloatArray:
        return np.array([getattr(row, key) for row in self.rows], float)

    def truth(self, key: str) -> FloatArray:
        return np.array([labels(item, key) for item in self.items])

    def column(self, name: str) -> list[str | None]:
        return [item.text(name) for item in self.items]

    def only(self, chosen: Sequence[bool]) -> "Condition":
        return Condition(list(compress(self.items, chosen)), list(compress(self.rows, chosen)))


@dataclass(frozen=True)
class Bench:
    clips: Path
    corpus: Path
    split: str
    model: RoomModel
    _conditions: dict[str, Condition] = field(default_factory=dict)

    def __getitem__(self, name: str) -> Condition:
        if name not in self._conditions:
            items = self.items(name)
            rows = [item.apply(roomprint.analyze, model=self.model, embedding=True) for item in items]
            self._conditions[name] = Condition(items, rows)
        return self._conditions[name]

    def items(self, name: str) -> list[Item]:
        return list(read_inputs(self.clips / name / "truth.csv"))

    def table(self, name: str) -> list[Item]:
        return [item for item in read_inputs(self.corpus / f"{name}.csv") if item.text("split") == self.split]

    def responses(self, condition: str) -> list[Path]:
        return [self.corpus / str(path) for path in self[condition].column("response")]

    def analyze(self, samples: FloatArray) -> roomprint.Analysis:
        return roomprint.analyze(samples, sample_rate=RATE_HZ, model=self.model)


def labels(item: Item, key: str) -> FloatArray:
    """A row's truth per band, or its mean over the mid bands for a key such as `t60_mid_s`."""
    bands = np.array([item.number(f"{key.replace('_mid', '')}_{band}") for band in BANDS_HZ], float)
    return bands[MID_BANDS].mean() if "_mid" in key else bands


def percent(shares: ArrayLike) -> str:
    return f"{100 * np.mean(shares):.0f} %"


def samples_of(path: str | Path) -> FloatArray:
    """At 16 kHz, though Opus always decodes to 48."""
    return load_mono(Item(str(path)))


def spoken(rng: np.random.Generator, talker: FloatArray, response: FloatArray, seconds: float) -> FloatArray:
    return fftconvolve(excerpt(rng, talker, int(seconds * RATE_HZ) + len(response) - 1), response, "valid")
