"""The front ends: 16 kHz speech to `(features, rows, frames)`, in training and in use.

Neither depends on the recording's level or DC offset.
"""

from collections.abc import Callable
from functools import cache

import numpy as np

from roomprint.arrays import FloatArray
from roomprint.estimation.filterbank import mel_points_hz, spectra, triangles
from roomprint.rows import RATE_HZ

WINDOW = 2**16  # samples that the encoder hears at once: 4.096 s
STEP = 1024  # samples per step of the encoder's output
HOP = 256

# Rows stop where resamplers start to roll off, so that a file's sample rate does not show.
ROW_EDGES_HZ = (55, 130, 190, 270, 370, 530, 750, 1100, 1700, 2600, 3800, 5500, 7200)
ROWS = len(ROW_EDGES_HZ) - 1
FEATURES = 20
FLOOR = np.float32(10**-7.5)  # relative to the mean power: about where 16-bit noise lies
LOG_SCALE = np.float32(0.3)  # brings log powers to about unit spread

# Once it has freed a block this large, glibc stops handing smaller ones back to the kernel. Without
# that, faulting in the front end's temporaries anew for each window takes longer than computing them.
np.empty(30 << 20, np.uint8)


def multiresolution(samples: FloatArray) -> FloatArray:
    """Twenty features for each of 12 frequency rows, every 16 ms.

    Levels at three resolutions show decays. The rest show what reflections do to a voice between
    its decays: they fill the gaps between harmonics and between glottal pulses, and unsettle both.
    """
    samples = _standardised(samples[: len(samples) // HOP * HOP])
    frames = len(samples) // HOP

    def by_frame(levels: FloatArray) -> FloatArray:
        """`(rows * parts, frames * steps)` to `(parts * steps, rows, frames)`."""
        return (
            levels.reshape(ROWS, -1, frames, levels.shape[1] // frames)
            .transpose(1, 3, 0, 2)
            .reshape(-1, ROWS, frames)
        )

    medium = _band_power(spectra(samples, 256, 128), _rows(256, 2))
    brief = _band_power(spectra(samples, 64, 32), _rows(64, 1))
    fine = spectra(samples, 1024, HOP)
    magnitude = np.abs(fine)
    power = magnitude**2
    power += FLOOR

    row_power = _rows(1024, 1) @ power.T
    colour = np.log(row_power.mean(axis=1, keepdims=True))
    pulses = np.ascontiguousarray(by_frame(brief))
    return np.concatenate(
        [
            by_frame(_relative(_rows(1024, 4) @ power.T)),
            by_frame(_relative(medium)),
            by_frame(_relative(brief[:, ::2] + brief[:, 1::2])),
            [4 * (np.log(pulses.mean(axis=0)) - np.log(pulses).mean(axis=0)) - 1],
            _texture(fine, magnitude, power, row_power),
            [np.broadcast_to(LOG_SCALE * colour, (ROWS, frames))],
        ],
        dtype=np.float32,
    )


def _texture(fine: np.ndarray, magnitude: FloatArray, power: FloatArray, row_power: FloatArray) -> FloatArray:
    """Six measures of the fine spectrum within each row, `(6, rows, frames)`."""
    rows = _rows(1024, 1)
    level = np.log(power)
    contrast = np.log(row_power) - rows @ level.T

    def across_frames(values: FloatArray) -> FloatArray:
        """Row means of a measure that spans several frames, and so lacks the first ones."""
        means = np.zeros_like(row_power)
        means[:, len(fine) - len(values) :] = rows @ values.T
        return means

    change = level[1:] - level[:-1]
    flux = across_frames(np.abs(change, out=change))
    overlap = magnitude[1:] * magnitude[:-1]
    likeness = across_frames(overlap) / np.sqrt(row_power * np.roll(row_power, 1, axis=1))
    advance = fine[1:] * fine[:-1].conj()
    steadiness = across_frames(np.ascontiguousarray((advance[1:] * advance[:-1].conj()).real))
    steadiness /= across_frames(overlap[1:] * overlap[:-1]) + FLOOR**2

    # Early reflections leave a ripple in the long-term spectrum.
    mean = np.full(len(fine), 1 / len(fine), np.float32)
    long_term = np.stack([mean @ level, 2 * np.log((mean @ np.sqrt(magnitude)) ** 2 + FLOOR**0.5)])
    ripple = np.abs(np.diff(long_term, n=2)) @ rows[:, 1:-1].T
    return np.stack(
        [
            contrast - 1,
            2 * flux - 1.5,
            0.7 * np.log(np.maximum(1.001 - likeness, 1e-3)) + 2.5,
            0.7 * np.log(np.maximum(1.003 - steadiness, 1e-3)) + 1.2,
            *np.broadcast_to(np.log(ripple + 0.02)[:, :, None] + 1.2, (2, *contrast.shape)),
        ]
    )


def paper(samples: FloatArray) -> FloatArray:
    """The paper's front end: 16 log-mel bands, a 4 ms window every 2 ms, standardised. `(1, 16, frames)`."""
    bands = triangles(mel_points_hz(16, 0, RATE_HZ / 2), 64)
    return _standardised(np.log(_band_power(spectra(_standardised(samples), 64, 32), bands)))[None]


FRONT_ENDS: dict[str, Callable[[FloatArray], FloatArray]] = {
    "multiresolution": multiresolution,
    "paper": paper,
}


def _standardised(values: FloatArray) -> FloatArray:
    centred = values - values.mean()
    centred /= np.abs(centred).max() + np.float32(1e-37)  # so that squares neither overflow nor vanish
    return centred / np.sqrt(np.mean(centred**2) + np.float32(1e-12))


def _band_power(spectrum: np.ndarray, bands: FloatArray) -> FloatArray:
    power = np.abs(spectrum)
    return bands @ np.square(power, out=power).T + FLOOR


def _relative(power: FloatArray) -> FloatArray:
    """Log power relative to each band's mean, which removes the colour of voice and microphone."""
    return LOG_SCALE * np.log(power / power.mean(axis=1, keepdims=True)) + 1


@cache
def _rows(window: int, parts: int) -> FloatArray:
    """A filterbank that divides each row into `parts` bands."""
    places = (np.arange(-1, ROWS * parts + 1) + 0.5) / parts
    return triangles(np.interp(places, np.arange(ROWS + 1), ROW_EDGES_HZ), window)
