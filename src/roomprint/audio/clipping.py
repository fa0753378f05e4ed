"""Whether a recording was clipped, whatever gain was applied afterwards."""

import numpy as np

from roomprint.arrays import FloatArray

MIN_PLATEAUS = 2
MIN_OVERSHOOTS = 24
# A rounded crest, as of hum, also repeats its top value, but creeps up to it by less than this share.
MIN_STEP = 0.02
# Below this peak, flat tops come from coarse quantisation.
MIN_PEAK = 0.02


class ClippingDetector:
    """Counts flat tops at the recording's peak. Lossy codecs ripple them, so there full scale counts."""

    def __init__(self, *, lossy: bool) -> None:
        self._lossy = lossy
        self._peak = MIN_PEAK
        self._plateaus = 0
        self._overshoots = 0

    @property
    def clipped(self) -> bool:
        return self._plateaus >= MIN_PLATEAUS or self._overshoots >= MIN_OVERSHOOTS

    def add(self, block: FloatArray, lowest: float, highest: float) -> None:
        """Take in a (channels, time) block whose extremes are known."""
        peak = max(-lowest, highest)
        if self._lossy and peak >= 1:
            self._overshoots += int(np.count_nonzero(np.abs(block) >= 1))
        if peak > self._peak * (1 + MIN_STEP):
            self._peak, self._plateaus = peak, 0
        for extreme in (lowest, highest):
            if abs(extreme) >= self._peak * (1 - MIN_STEP):
                self._plateaus += count_plateaus(block.ravel(), extreme)


def count_plateaus(samples: FloatArray, level: float) -> int:
    """Runs of at least three samples at `level` that begin abruptly."""
    at = np.flatnonzero(samples[1:] == level) + 1
    if len(at) < 3:
        return 0
    starts = at[:-2][at[2:] - at[:-2] == 2]
    return int(np.count_nonzero(np.abs(samples[starts - 1] - level) > MIN_STEP * abs(level)))
