"""90 % intervals: the network's expected error of each figure, scaled to fit rooms that it never saw."""

from dataclasses import dataclass

import numpy as np

from roomprint.arrays import FloatArray
from roomprint.estimation import targets
from roomprint.estimation.architecture import FULL_EVIDENCE_S

ONE_WINDOW_S = 4.096


@dataclass(frozen=True)
class Calibration:
    """Fitted on rooms that were not trained on. Factors are for one window, and for full evidence."""

    t60_factors: tuple[float, float]
    c50_factors: tuple[float, float]
    odds_scale: float  # the comparer's log odds are scaled, then shifted
    odds_shift: float

    def half_widths(self, log_error: FloatArray, heard_s: float) -> FloatArray:
        """How far each interval reaches either way: in dB for C50, in natural log units for T60."""
        ends = np.log([ONE_WINDOW_S, FULL_EVIDENCE_S])
        t60, c50 = (
            np.interp(np.log(heard_s), ends, factors) for factors in (self.t60_factors, self.c50_factors)
        )
        return np.where(targets.IS_T60, t60, c50) * np.exp(log_error)
