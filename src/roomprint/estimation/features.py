"""The front ends: 16 kHz speech `(..., samples)` to `(..., features, rows, frames)`.

They are written for the array API, so the same code runs on NumPy arrays and on torch tensors, where
gradients reach the waveform. Neither front end depends on the recording's level or DC offset.
"""

from collections.abc import Callable
from functools import cache

import numpy as np

from roomprint.arrays import Array, FloatArray, like, namespace
from roomprint.estimation.filterbank import mel_points_hz, spectra, triangles
from roomprint.rows import RATE_HZ

WINDOW = 2**16  # samples that the encoder hears at once: 4.096 s
STEP = 1024  # samples per step of the encoder's output
PIECE_STEPS = 16  # that the encoder sums into one piece of evidence: 1.024 s
HOP = 256

# Rows stop where resamplers start to roll off, so that a file's sample rate does not show.
ROW_EDGES_HZ = (55, 130, 190, 270, 370, 530, 750, 1100, 1700, 2600, 3800, 5500, 7200)
ROWS = len(ROW_EDGES_HZ) - 1
FEATURES = 20
FINE = 1024  # samples of the longest transform
FINE_BINS = 464  # of its bins, those that the rows use
FLOOR = 10**-7.5  # relative to the mean power: about where 16-bit noise lies
LOG_SCALE = 0.3  # brings log powers to about unit spread; the other factors and offsets do the same
TINY = 1e-37

# Frames of spectra, each paired with the one before it.
LATER, EARLIER = np.s_[..., 1:, :], np.s_[..., :-1, :]


def multiresolution(samples: Array) -> Array:
    """Twenty features for each of 12 frequency rows, every 16 ms.

    Levels at three resolutions show decays. The rest show what reflections do to a voice between
    its decays: they fill the gaps between harmonics and between glottal pulses, and unsettle both.
    """
    xp, frames = namespace(samples), samples.shape[-1] // HOP
    samples = _standardised(samples[..., : frames * HOP], axis=-1)

    def by_frame(levels: Array) -> Array:
        """`(..., rows * parts, frames * steps)` to `(..., parts * steps, rows, frames)`."""
        *batch, bands, count = levels.shape
        parts = xp.reshape(levels, (*batch, ROWS, bands // ROWS, frames, count // frames))
        return xp.reshape(xp.moveaxis(parts, (-4, -2), (-2, -1)), (*batch, -1, ROWS, frames))

    fine, *texture = _fine_structure(samples)
    medium = _band_power(spectra(samples, 256, 128), _rows(256, 2))
    brief = _band_power(spectra(samples, 64, 32), _rows(64, 1))
    pulsing = xp.log(_per_frame(brief, frames)) - _per_frame(xp.log(brief), frames)
    levels = [by_frame(_relative(power)) for power in (fine, medium, brief[..., ::2] + brief[..., 1::2])]
    measures = [xp.broadcast_to(one, pulsing.shape)[..., None, :, :] for one in (4 * pulsing - 1, *texture)]
    return xp.concat([*levels, *measures], axis=-3)


def _fine_structure(samples: Array) -> list[Array]:
    """The power in four bands per row, then seven measures `(..., rows, frames or 1)` within each row.

    Few of the large arrays are alive at any time. Beyond some megabytes, an allocator hands their memory
    back after each window, and faulting it in anew takes longer than all the arithmetic.
    """
    xp = namespace(samples)
    magnitude, phase_agreement = _magnitude_and_phase(samples)
    overlap, double_overlap = _overlaps(magnitude)
    root_mean = _over_time(xp.sqrt(magnitude + FLOOR))  # a root has no slope at zero
    power = magnitude * magnitude + FLOOR
    del magnitude
    level, row_power = xp.log(power), _in_bands(power, _fine_rows())

    contrast = xp.log(row_power) - _in_bands(level, _fine_rows())
    flux = _across_frames(abs(level[LATER] - level[EARLIER]), 1)
    likeness = overlap / xp.sqrt(row_power * xp.roll(row_power, 1, axis=-1))
    steadiness = phase_agreement / (double_overlap + FLOOR**2)
    return [
        _in_bands(power, _fine_rows(4)),
        contrast - 1,
        2 * flux - 1.5,
        0.7 * xp.log(xp.clip(1.001 - likeness, min=1e-3)) + 2.5,
        0.7 * xp.log(xp.clip(1.003 - steadiness, min=1e-3)) + 1.2,
        _ripple(_over_time(level)),
        _ripple(2 * xp.log(root_mean**2 + FLOOR**0.5)),
        LOG_SCALE * xp.log(xp.mean(row_power, axis=-1, keepdims=True)),
    ]


def _magnitude_and_phase(samples: Array) -> tuple[Array, Array]:
    """The fine spectrum's magnitude, and per row how far its phase advances as it did a frame earlier."""
    xp, spectrum = namespace(samples), spectra(samples, FINE, HOP)[..., :FINE_BINS]
    first, second, third = spectrum[..., :-2, :], spectrum[..., 1:-1, :], spectrum[..., 2:, :]
    agreement = _across_frames(+xp.real(xp.conj(second) ** 2 * first * third), 2)  # + makes it contiguous
    return xp.abs(spectrum), agreement


def _overlaps(magnitude: Array) -> tuple[Array, Array]:
    """Per row: the product of neighbouring frames, and that of neighbouring products."""
    overlap = magnitude[LATER] * magnitude[EARLIER]
    return _across_frames(overlap, 1), _across_frames(overlap[LATER] * overlap[EARLIER], 2)


def _ripple(long_term_level: Array) -> Array:
    """Of a long-term spectrum `(..., 1, bins)`, in each row. Early reflections leave one."""
    xp = namespace(long_term_level)
    curvature = xp.abs(xp.diff(long_term_level, n=2, axis=-1))
    return xp.log(_in_bands(curvature, _fine_rows()[:, 1:-1]) + 0.02) + 1.2


def _across_frames(values: Array, lacking: int) -> Array:
    """Row means of a measure that spans several frames, with zeros for the first ones, which lack it."""
    xp, means = namespace(values), _in_bands(values, _fine_rows())
    return xp.concat([xp.zeros_like(means[..., :lacking]), means], axis=-1)


def paper(samples: Array) -> Array:
    """The paper's front end: 16 log-mel bands, a 4 ms window every 2 ms, standardised. One feature."""
    bands = triangles(mel_points_hz(16, 0, RATE_HZ / 2), 64)
    power = _band_power(spectra(_standardised(samples, axis=-1), 64, 32), bands)
    return _standardised(namespace(samples).log(power), axis=(-2, -1))[..., None, :, :]


FRONT_ENDS: dict[str, Callable[[Array], Array]] = {"multiresolution": multiresolution, "paper": paper}


def _standardised(values: Array, *, axis: int | tuple[int, int]) -> Array:
    xp = namespace(values)
    centred = values - xp.mean(values, axis=axis, keepdims=True)
    # Brought to a peak of one first, so that squares neither overflow nor vanish.
    centred = centred / (xp.max(xp.abs(centred), axis=axis, keepdims=True) + TINY)
    return centred / xp.sqrt(xp.mean(centred * centred, axis=axis, keepdims=True) + 1e-12)


def _in_bands(values: Array, bands: FloatArray) -> Array:
    """`(..., frames, bins)` to `(..., bands, frames)`."""
    return like(bands, values) @ values.mT


def _over_time(values: Array) -> Array:
    """The mean over frames, `(..., 1, bins)`. As a product it is several times as fast."""
    frames = values.shape[-2]
    return like(np.full((1, frames), 1 / frames, np.float32), values) @ values


def _per_frame(values: Array, frames: int) -> Array:
    """The mean of each frame's steps, `(..., bands, frames)`, also as a product."""
    steps = namespace(values).reshape(values, (*values.shape[:-1], frames, -1))
    return steps @ like(np.full(steps.shape[-1], 1 / steps.shape[-1], np.float32), values)


def _band_power(spectrum: Array, bands: FloatArray) -> Array:
    return _in_bands(namespace(spectrum).abs(spectrum) ** 2, bands) + FLOOR


def _relative(power: Array) -> Array:
    """Log power relative to each band's mean, which removes the colour of voice and microphone."""
    xp = namespace(power)
    return LOG_SCALE * xp.log(power / xp.mean(power, axis=-1, keepdims=True)) + 1


@cache
def _fine_rows(parts: int = 1) -> FloatArray:
    return np.ascontiguousarray(_rows(FINE, parts)[:, :FINE_BINS])


@cache
def _rows(window: int, parts: int) -> FloatArray:
    """A filterbank that divides each row into `parts` bands."""
    places = (np.arange(-1, ROWS * parts + 1) + 0.5) / parts
    return triangles(np.interp(places, np.arange(ROWS + 1), ROW_EDGES_HZ), window)
