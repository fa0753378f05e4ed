"""The long-term spectra of a recording's speech and of its background, told apart by the pauses.

The constants were tuned on the validation split's talkers and rooms, in real and in made noise.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from roomprint.arrays import FloatArray, decibels
from roomprint.audio import Resampler
from roomprint.audio.stft import hann, power_of, stft
from roomprint.estimation.model import RoomModel
from roomprint.estimation.result import Analysis
from roomprint.estimation.silence import sounding
from roomprint.matching.equaliser import Equaliser, equaliser
from roomprint.matching.level import speaking_share, step_powers

HIGHEST_RATE_HZ = 48_000
PIECE_S = 30  # a long recording is heard piece by piece, and the pieces are averaged
QUIET_SHARE = 0.015  # of the time, speech and its reverberation have died away
NEAR_FLOOR = 1.5  # a cell up to this many times a band's floor is still background,
CHANCE_SPREADS = 2.0  # and so is one that many standard deviations higher
SHAPE_SHARE = 0.2  # the quantile of each bin that shows the background's fine shape
LINE_BINS = 5  # the width of a steady tone
LINE_DB = 12.0  # by which it stands out
LEAST_SPEECH = 0.03  # of a band's power; the subtraction of noise is no more exact than this
TOGETHER_SHARE = 0.8  # the weight of the moments at which all bands are quiet
VOICE_HZ = 100  # below it there is little speech, and the room model is deaf to noise
MODEL_SHARE, MOST_MODEL_DB = 0.3, 10.0  # how far the room model's SNR pulls the one from the pauses
QUIET_MODEL_SHARE, QUIET_SNR_DB = 0.7, 35.0  # and how much further, where the model hears next to no noise


@dataclass(frozen=True)
class Profile:
    """Spectra on the grid of `equaliser(rate_hz)`. That of the speech leaves out its pauses."""

    rate_hz: int
    bandwidth_hz: float
    speech: FloatArray
    noise: FloatArray
    hum_hz: FloatArray
    """The steady tones in the background, which `noise` leaves out."""
    hum_powers: FloatArray
    colour: FloatArray
    """The response's spectrum as the room model hears it: a row of frequencies, and one of levels in dB."""


def heard_profile(blocks: Iterable[FloatArray], rate_hz: int, row: Analysis, model: RoomModel) -> Profile:
    """From the blocks of one channel, and its row with an embedding."""
    grid = equaliser(min(rate_hz, HIGHEST_RATE_HZ))
    sums, powers, heard = np.zeros((2, len(grid.frequencies_hz))), [], 0
    noise_bands = np.zeros(len(grid.centres_hz))
    for piece in _pieces(blocks, rate_hz, grid):
        spectra = power_of(stft(piece, hann(grid.size), grid.size // 4)) * np.float32(2 / grid.size)
        sums += len(piece) * np.array([spectra.mean(axis=0), _quantile(spectra, SHAPE_SHARE)])
        noise_bands += len(piece) * _background(grid.bands(spectra).astype(float), grid)
        powers.append(step_powers(piece, grid.rate_hz))
        heard += len(piece)
    (total, shape), noise_bands = sums / heard + 1e-30, noise_bands / heard

    speech = total * grid.spread(np.maximum(1 - noise_bands / grid.bands(total), LEAST_SPEECH))
    speech /= speaking_share(np.concatenate(powers), noise_bands.sum())
    shape, hum_hz, hum = _without_hum(shape, grid)
    lines = np.zeros_like(shape)
    lines[np.round(hum_hz / grid.frequencies_hz[1]).astype(int)] = hum
    wanted = np.maximum(noise_bands - grid.bands(lines), grid.bands(shape))
    noise = shape * 10 ** (grid.gains_db(shape, wanted, cut_db=0, boost_db=30) / 10)

    if row.snr_db is not None:
        voiced = grid.frequencies_hz > VOICE_HZ
        own_snr_db = float(decibels(speech.sum() / (noise + lines)[voiced].sum()))
        noise[voiced] *= 10 ** (-_correction_db(own_snr_db, row.snr_db) / 10)
    drawn = 10 ** (model.decode(np.array(row.embedding)) / 10) @ np.diff(model.grid.edges)
    colour = np.array([model.grid.points_hz[1:-1], decibels(drawn)])
    bandwidth_hz = row.bandwidth_hz or rate_hz / 2
    return Profile(grid.rate_hz, bandwidth_hz, speech, noise, hum_hz, hum, colour)


def _correction_db(own_snr_db: float, model_snr_db: float) -> float:
    """How far the SNR from the pauses moves towards the room model's, whose errors are of another kind.

    Pauses miss a background that comes and goes. Where there is next to none, they hold only reverberation.
    """
    apart_db = model_snr_db - own_snr_db
    beyond_db = max(min(apart_db - MOST_MODEL_DB, model_snr_db - QUIET_SNR_DB), 0)
    return MODEL_SHARE * min(max(apart_db, -MOST_MODEL_DB), MOST_MODEL_DB) + QUIET_MODEL_SHARE * beyond_db


def _pieces(blocks: Iterable[FloatArray], rate_hz: int, grid: Equaliser) -> Iterator[FloatArray]:
    """Pieces without digital silence or an offset, at the grid's rate. A short rest joins the last."""
    resampler, length = Resampler(rate_hz, grid.rate_hz), PIECE_S * grid.rate_hz
    held = np.zeros(0, np.float32)
    for block in blocks:
        held = np.append(held, resampler.push(block[sounding(block, rate_hz)]))
        while len(held) >= 1.5 * length:
            piece, held = np.split(held, [length])
            yield piece - piece.mean()
    held = np.append(held, resampler.finish())
    yield held - held.mean()


def _quantile(values: FloatArray, share: float) -> FloatArray:
    """Along the first axis."""
    rank = int(share * len(values))
    return np.partition(values, rank, axis=0)[rank]


def _background(bands: FloatArray, grid: Equaliser) -> FloatArray:
    """The background's power per band, from `(frames, bands)`: a geometric mean of two estimates.

    Each band's own quiet moments suit a steady background. The moments at which the bands of speech are quiet
    together suit one that wavers, because they are not chosen for being low in it.
    """
    bands = (bands[1:] + bands[:-1]) / 2 + 1e-30
    widths = grid.bands(np.ones(len(grid.frequencies_hz)))
    near_floor = _quantile(bands, QUIET_SHARE) * NEAR_FLOOR * np.exp(CHANCE_SPREADS / np.sqrt(1 + widths))
    alone = np.mean(bands, axis=0, where=bands <= near_floor)

    spoken = decibels(bands.mean(axis=0) / alone).clip(0) ** 2 * (grid.centres_hz > VOICE_HZ)
    activity = np.log(bands + alone) @ spoken
    together = bands[activity <= _quantile(activity, QUIET_SHARE)].mean(axis=0)
    return np.minimum(alone * (together / alone) ** TOGETHER_SHARE, bands.mean(axis=0))


def _without_hum(shape: FloatArray, grid: Equaliser) -> tuple[FloatArray, ...]:
    """The shape without its narrow peaks, and the frequency and power of those that are steady tones."""
    floor = _around(_around(shape).min(axis=1)).max(axis=1)
    is_line = (shape == _around(shape).max(axis=1)) & (shape > floor * 10 ** (LINE_DB / 10))
    bins = 1 + np.flatnonzero(is_line[1:-1])
    below, peak, above = np.log([shape[bins - 1], shape[bins], shape[bins + 1]])
    offsets = (above - below) / (2 * (2 * peak - below - above) + 1e-9)
    return floor, (bins + offsets) * grid.frequencies_hz[1], _around(shape - floor)[bins].sum(axis=1)


def _around(spectrum: FloatArray) -> FloatArray:
    return sliding_window_view(np.pad(spectrum, LINE_BINS // 2, "edge"), LINE_BINS)
