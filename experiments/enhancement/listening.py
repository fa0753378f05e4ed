"""How the front ends sound, by the measures that predict what listeners say."""

import numpy as np
from pesq import pesq
from pystoi import stoi
from scipy import fft

from benchmarks.front_ends import FRONT_ENDS
from experiments.room.bench import Bench, Table, samples_of
from roomprint.arrays import FloatArray, amplitude
from roomprint.models.runtime import runtime
from roomprint.rows import RATE_HZ

LEAD_IN = RATE_HZ // 4  # the zeros that the benchmark puts before the speech
FURTHEST_LAG = RATE_HZ // 10
LISTENING_LEVEL_DB = -26


def aligned(dry: FloatArray, samples: FloatArray) -> tuple[FloatArray, FloatArray]:
    """By the peak of their cross-correlation with the phase transform, and cut to one length."""
    size = 1 << (len(dry) + len(samples)).bit_length()
    phases = np.exp(1j * np.angle(fft.rfft(samples, size) * fft.rfft(dry, size).conj()))
    lags = np.arange(-FURTHEST_LAG, FURTHEST_LAG + 1)
    lag = lags[np.abs(fft.irfft(phases))[lags].argmax()]
    dry, samples = dry[max(-lag, 0) :], samples[max(lag, 0) :]
    return dry[: len(samples)], samples[: len(dry)]


def estoi(dry: FloatArray, samples: FloatArray) -> float:
    return stoi(*aligned(dry, samples), RATE_HZ, extended=True)


def quality(dry: FloatArray, samples: FloatArray) -> tuple[float, float]:
    """Wideband PESQ, and ESTOI."""
    return pesq(RATE_HZ, *aligned(dry, samples), "wb"), estoi(dry, samples)


def dnsmos(samples: FloatArray) -> float:
    """The overall score, which needs no dry speech."""
    runtime()
    from speechmos import dnsmos as peer

    levelled = np.clip(samples * amplitude(LISTENING_LEVEL_DB) / samples.std(), -1, 1)
    return peer.run(levelled, RATE_HZ)["ovrl_mos"]


def with_sources(bench: Bench, condition: str) -> list[tuple[FloatArray, FloatArray]]:
    """Each clip's dry speech, and the clip."""
    return [
        (np.pad(samples_of(bench.corpus / item.columns["source"]), LEAD_IN), samples_of(item.path))
        for item in bench.items(condition)
    ]


def sentences(bench: Bench) -> Table:
    conditions = {name: with_sources(bench, f"sentences-{name}") for name in ("strong", "noisy")}
    yield "Front end", *(f"`{name}`: PESQ; ESTOI" for name in conditions)
    for name, front_end in FRONT_ENDS.items():
        means = [
            np.mean([quality(dry, front_end(heard)) for dry, heard in clips], 0)
            for clips in conditions.values()
        ]
        yield name, *(f"{score:.2f}; {share:.3f}" for score, share in means)


def recordings(bench: Bench) -> Table:
    clips = [samples_of(item.path) for item in bench.table("recordings")]
    yield "Front end", "DNSMOS overall"
    for name, front_end in FRONT_ENDS.items() if clips else ():
        yield name, f"{np.mean([dnsmos(front_end(clip)) for clip in clips]):.2f}"


TABLES = [sentences, recordings]
