"""The order and units of the figures that stage III predicts."""

import numpy as np

from roomprint.arrays import FloatArray
from roomprint.rows import MID_BANDS

LOG_T60 = slice(0, 7)  # natural logarithm of seconds
C50 = slice(7, 14)
LOG_T60_MID, C50_MID, C50_BROADBAND, DRR, STI = range(14, 19)
COUNT = 19
WITH_INTERVAL = 16  # the first ones

DRY_DB = 33.0
DRIEST_DB = 60.0
HIGHEST_SNR_DB = 60.0

IS_T60 = np.isin(np.arange(WITH_INTERVAL), [*range(7), LOG_T60_MID])


def as_targets(
    t60_s: FloatArray, c50_db: FloatArray, *, c50_broadband_db: float, drr_db: float, sti: float
) -> FloatArray:
    """A measured response's figures as one vector; NaN means unknown."""
    c50_db = np.minimum(c50_db, DRIEST_DB)
    # So dry a band has no decay to measure. It gets that of the plain exponential with its clarity.
    t60_s = np.where(np.isnan(t60_s) & (c50_db > DRY_DB), 3 / np.maximum(c50_db, DRY_DB), t60_s)
    mids = np.log(t60_s[MID_BANDS].mean()), c50_db[MID_BANDS].mean()
    singles = c50_broadband_db, np.minimum(drr_db, DRIEST_DB), sti
    return np.concatenate([np.log(t60_s), c50_db, mids, singles]).astype(np.float32)
