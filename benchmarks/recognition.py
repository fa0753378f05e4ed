"""`recognize` beside pocketsphinx with a digit grammar, on a digit string in a reverberant room."""

from functools import partial
from pathlib import Path

import numpy as np

import roomprint
from benchmarks.harness import time_s
from roomprint.audio import read_audio, resample
from roomprint.rows import RATE_HZ
from roomprint.simulation.rooms import made_room

DIGITS = Path(__file__).parents[1] / "tests" / "data" / "digits.opus"
GRAMMAR = "#JSGF V1.0; grammar d; public <d> = (zero|oh|one|two|three|four|five|six|seven|eight|nine)+;"


def timings_s() -> tuple[dict[str, float], float]:
    """Each system's time, and the seconds of audio."""
    from pocketsphinx import Decoder

    audio = read_audio(DIGITS)
    dry = resample(audio.samples[0], audio.rate_hz, RATE_HZ)
    samples = np.convolve(dry, made_room(np.random.default_rng(0), 1.5))[: len(dry)]
    pcm = (samples / np.abs(samples).max() * 16_000).astype("<i2")
    decoder = Decoder(lm=None, bestpath=False, loglevel="FATAL")  # lattice rescoring would only slow it
    decoder.add_jsgf_string("digits", GRAMMAR)
    decoder.activate_search("digits")

    def peer() -> object:
        decoder.start_utt()
        decoder.process_raw(pcm.tobytes(), full_utt=True)
        decoder.end_utt()
        return decoder.hyp()

    systems = {
        f"`recognize --mask {mask}`": partial(roomprint.recognize, pcm, sample_rate=RATE_HZ, mask=mask)
        for mask in ("auto", "modulation")
    }
    return {name: time_s(call) for name, call in (systems | {"`pocketsphinx`": peer}).items()}, len(
        pcm
    ) / RATE_HZ
