"""From evidence to an `Analysis`: no figure without evidence."""

from dataclasses import replace

import numpy as np

from roomprint.arrays import BoolArray
from roomprint.estimation import targets
from roomprint.estimation.bandwidth import BAND_NEEDS_HZ, bandwidth_hz
from roomprint.estimation.evidence import Evidence
from roomprint.estimation.intervals import COVERAGE
from roomprint.estimation.model import Projection, RoomModel
from roomprint.estimation.result import Analysis
from roomprint.estimation.rooms import Rooms
from roomprint.rows import MID_BANDS, PerBand, figure, figures

LEAST_SOUND_S = 0.9
LEAST_SPEECH_S = 0.85
LEAST_SPEECH_SHARE = 0.42  # is enough in a briefer clip: one second of talk has its pauses too
SURE_LOG_ODDS = 6.0
SYLLABLE_S, SYLLABLE_LOG_ODDS = 0.5, 3.0  # so brief a sound may as well be a clap, and must be surer
# After a suppressor, the largest expected error of a log T60 that is still worth giving. Chosen on `valid`.
MOST_MID_ERROR, MOST_BAND_ERROR = 0.18, 0.35

NO_SPEECH = "no speech was found; for an impulse response, a clap or a balloon pop, use `roomprint measure`"
TOO_SHORT = "there is too little speech: an estimate needs a second or more"
SUPPRESSED = (
    "noise suppression or voice isolation has removed some of the room's sound; for closer figures, record "
    "with it turned off (often called 'original sound' or 'music mode'), or with a voice recorder"
)
DRY = "no decay can be heard; to hear the room, record a metre or more from the talker"
MIXED_ROOMS = "the speech comes from more than one room; these figures are of the one with the most speech"
MESSAGES = {"suppressed": SUPPRESSED, "dry": DRY, "mixed_rooms": MIXED_ROOMS}


def holds_speech(evidence: Evidence) -> bool:
    """The fewer windows sound like speech, the surer the best must be: an hour of music has many tries."""
    if not evidence.heard_s:
        return False
    needed = min(1.5 * np.log(evidence.sound_s / evidence.heard_s), SURE_LOG_ODDS)
    return evidence.speech_log_odds > max(needed, SYLLABLE_LOG_ODDS * (evidence.speech_s < SYLLABLE_S))


def main_room(model: RoomModel, rooms: Rooms) -> Analysis:
    """The figures of the room with the most speech."""
    everything = rooms.evidence()
    main, *others = rooms.each(model)
    if not others or not holds_speech(everything):
        return figures_of(model, everything)
    return _flagged(figures_of(model, main), ["mixed_rooms"])


def figures_of(model: RoomModel, evidence: Evidence) -> Analysis:
    """The figures that `evidence` supports, with the embedding."""
    if not holds_speech(evidence):
        return Analysis(status="no_speech", message=NO_SPEECH, speech_s=0.0, model=model.id)
    speech_s = figure(evidence.speech_s, 2)
    enough_s = min(LEAST_SPEECH_S, LEAST_SPEECH_SHARE * evidence.heard_s)
    if evidence.heard_s < LEAST_SOUND_S or evidence.speech_s < enough_s:
        return Analysis(status="too_short", message=TOO_SHORT, speech_s=speech_s, model=model.id)

    found = model.project_each([evidence])[0]
    reach_hz = bandwidth_hz(evidence.spectrum, evidence.rate_hz)
    present = found.bands_present & (reach_hz >= BAND_NEEDS_HZ)
    audible = present & ~found.bands_dry
    if found.suppressed:
        errors = found.expected_errors
        audible &= errors[targets.LOG_T60] < MOST_BAND_ERROR
        audible &= errors[targets.LOG_T60_MID] < MOST_MID_ERROR
    t60_s, t60_mid_s = _t60_s(found, audible)
    c50_db, c50_mid_db = _c50_db(found, present)
    coverage = model.calibration.coverage
    other_coverage = f"this model's intervals hold {100 * coverage:g} % of truths"
    snr_db = model.snr_db(found, evidence.rumble_s / evidence.heard_s)
    row = Analysis(
        message=None if coverage == COVERAGE else other_coverage,
        t60_low_s=t60_s[0],
        t60_s=t60_s[1],
        t60_high_s=t60_s[2],
        c50_low_db=c50_db[0],
        c50_db=c50_db[1],
        c50_high_db=c50_db[2],
        t60_mid_low_s=t60_mid_s[0],
        t60_mid_s=t60_mid_s[1],
        t60_mid_high_s=t60_mid_s[2],
        c50_mid_low_db=c50_mid_db[0],
        c50_mid_db=c50_mid_db[1],
        c50_mid_high_db=c50_mid_db[2],
        c50_broadband_db=figure(min(found.figures[targets.C50_BROADBAND], targets.DRIEST_DB), 2),
        drr_db=figure(min(found.figures[targets.DRR], targets.DRIEST_DB), 2),
        sti=figure(min(max(found.figures[targets.STI], 0), 1)),
        snr_db=figure(min(snr_db, targets.HIGHEST_SNR_DB), 1),
        speech_s=speech_s,
        bandwidth_hz=reach_hz,
        model=model.id,
        embedding=found.latent.astype(float).round(4).tolist(),
    )
    flags = {
        "narrowband": not present.all(),
        "suppressed": found.suppressed,
        "dry": (present & found.bands_dry).any(),
    }
    return _flagged(row, [flag for flag, raised in flags.items() if raised])


def _flagged(row: Analysis, flags: list[str]) -> Analysis:
    if not flags:
        return row
    message = "; ".join(filter(None, [row.message, *map(MESSAGES.get, flags)]))
    return replace(row, flags=row.flags + flags, message=message or None)


LOW_ESTIMATE_HIGH = np.array([[-1], [0], [1]])


def _t60_s(found: Projection, present: BoolArray) -> tuple[list[PerBand], PerBand]:
    """Low end, estimate and high end: per band, and of the mid bands' mean."""
    factors = np.exp(LOW_ESTIMATE_HIGH * found.half_widths)
    bands_s = np.where(present, np.exp(found.figures[targets.LOG_T60]), np.nan)
    mid_s = bands_s[MID_BANDS].mean() * factors[:, targets.LOG_T60_MID]
    return [figures(row) for row in bands_s * factors[:, targets.LOG_T60]], figures(mid_s)


def _c50_db(found: Projection, present: BoolArray) -> tuple[list[PerBand], PerBand]:
    """As `_t60_s`, up to the clarity of dry speech."""
    offsets_db = LOW_ESTIMATE_HIGH * found.half_widths
    bands_db = np.where(present, np.minimum(found.figures[targets.C50], targets.DRIEST_DB), np.nan)
    mid_db = np.minimum(bands_db[MID_BANDS].mean() + offsets_db[:, targets.C50_MID], targets.DRIEST_DB)
    ranges_db = np.minimum(bands_db + offsets_db[:, targets.C50], targets.DRIEST_DB)
    return [figures(row, 2) for row in ranges_db], figures(mid_db, 2)
