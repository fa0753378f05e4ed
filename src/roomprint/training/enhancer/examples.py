"""What the networks are shown of a recording, and what they should make of it.

An example costs more to make than to learn from, so each is made once and kept on disk.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from roomprint.arrays import FloatArray
from roomprint.enhancement.features import FLOOR, band_scale, network_input
from roomprint.enhancement.model import Enhancer
from roomprint.enhancement.passes import MASKED_VIEW, Estimate, Gains
from roomprint.enhancement.spectra import BANDS, band_power
from roomprint.training.enhancer.stems import Stems, drawn_stems
from roomprint.training.scenes import SceneMaterial
from roomprint.training.store import write_shard

SHARD = 50  # recordings
FRAMES = 256  # of a batch
LEVELS = "masked", "speech", "background"


def example(views: FloatArray, speech: FloatArray, background: FloatArray) -> FloatArray:
    """`(frames, planes, bands)`: the network's planes, then the log powers of `LEVELS`."""
    powers = np.stack([views[MASKED_VIEW[len(views)]], speech, np.minimum(background, views[0])])
    levels = np.log(powers / band_scale(views[0]) + 1e-3 * FLOOR)
    return np.concatenate([network_input(views), levels]).transpose(2, 0, 1)


@dataclass(frozen=True)
class ExampleMaker:
    """Makes examples of `count` recordings: as heard, or else after each of so many `deconvolutions`."""

    material: SceneMaterial
    enhancer: Enhancer
    deconvolutions: int
    count: int
    seed: Sequence[int]

    def write_shard(self, index: int, shard: Path) -> None:
        rng, count = np.random.default_rng([*self.seed, index]), min(SHARD, self.count - index * SHARD)
        examples = (
            [example(views, stems.speech, stems.background)]
            for stems in (drawn_stems(rng, self.material) for _ in range(count))
            for views in self._views(stems)
        )
        write_shard(shard, examples, dtype=np.float16)

    def _views(self, stems: Stems) -> Iterator[FloatArray]:
        views = band_power(stems.heard)[None]
        if self.deconvolutions:
            estimate = Estimate.masked(
                stems.heard, stems.t60_s, Gains.of(self.enhancer.guide, views)
            ).deconvolved()
            views = estimate.views()
        yield views
        for _ in range(self.deconvolutions - 1):
            estimate = estimate.corrected(Gains.of(self.enhancer.refiner, views)).deconvolved()
            views = estimate.views()
            yield views


class Batches:
    """Random stretches of flattened examples, for a network that sees so many `views`."""

    def __init__(self, examples: Sequence[FloatArray], *, views: int, size: int, seed: Sequence[int]) -> None:
        self.examples, self.size, self.seed = examples, size, seed
        self.features = views + 1
        self.planes = self.features + len(LEVELS)
        self.lengths = np.array([one.size for one in examples]) // (self.planes * BANDS)

    def __call__(self, step: int) -> dict[str, FloatArray]:
        rng = np.random.default_rng([*self.seed, step])
        chosen = rng.choice(len(self.lengths), self.size, p=self.lengths / self.lengths.sum())
        last_starts = self.lengths[chosen] - FRAMES
        # Clipping gives a recording's two ends their due.
        starts = rng.integers(-FRAMES // 4, last_starts + FRAMES // 4).clip(0, last_starts)
        crops = np.stack(
            [
                self.examples[index].reshape(-1, self.planes, BANDS)[start : start + FRAMES]
                for index, start in zip(chosen, starts, strict=True)
            ]
        ).transpose(0, 2, 3, 1)
        levels = {name: crops[:, plane] for plane, name in enumerate(LEVELS, self.features)}
        return {"features": crops[:, : self.features], **levels}
