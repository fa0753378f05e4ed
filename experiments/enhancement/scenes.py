"""What `enhance` does to recordings with more in them than one talker's room."""

from collections.abc import Iterator

import numpy as np
from scipy.signal import fftconvolve

from benchmarks.front_ends import FRONT_ENDS, enhance
from experiments.enhancement.listening import estoi
from experiments.room.bench import Bench, Table, percent, samples_of
from roomprint.arrays import FloatArray, amplitude, decibels
from roomprint.rows import RATE_HZ
from roomprint.simulation.rooms import LEAD
from roomprint.simulation.shaping import excerpt
from roomprint.simulation.variations import at_the_mouth, from_onset

COUNT = 16
TURN, TURNS = 5 * RATE_HZ, 3
UNCHANGED_DB = -100
IN_THE_PAUSE = slice(14, 23)  # half seconds


def talks(bench: Bench, seconds: float) -> Iterator[tuple[FloatArray, FloatArray, FloatArray]]:
    """Two talkers' dry speech at unit power, and a response with a T60 of 0.5 to 2.5 s."""
    rng, talkers = np.random.default_rng(0), [samples_of(item.path) for item in bench.table("speech")]
    items = bench.items("sentences-moderate") + bench.items("sentences-strong")
    paths = sorted({item.columns["response"] for item in items})
    for path in np.resize(rng.permutation(paths), COUNT):
        pair = (excerpt(rng, talkers[i], int(seconds * RATE_HZ)) for i in rng.permutation(len(talkers))[:2])
        first, second = (one / one.std() for one in pair)
        yield first, second, from_onset(samples_of(bench.corpus / path))


def in_room(dry: FloatArray, response: FloatArray) -> FloatArray:
    heard = fftconvolve(dry, response)[LEAD : LEAD + len(dry)]
    return heard / heard.std()


def change_db(before: FloatArray, after: FloatArray) -> float:
    return max(float(decibels(np.sum((after - before) ** 2) / np.sum(before**2))), UNCHANGED_DB)


def turns(bench: Bench) -> Table:
    """A dry host and a guest in a room take turns of 5 s, which are cut in the middle of their words."""
    gains, changes_db = [], []
    for host, dry, response in talks(bench, TURNS * TURN / RATE_HZ):
        guest = in_room(dry, response)
        call = np.hstack([host.reshape(TURNS, -1), guest.reshape(TURNS, -1)]).ravel()
        result = FRONT_ENDS["enhance"](0.05 * call).reshape(TURNS, 2, TURN) / 0.05
        scores = [
            estoi(dry, one) for one in (guest, result[:, 1].ravel(), FRONT_ENDS["enhance"](0.05 * guest))
        ]
        gains.append(np.subtract(scores[1:], scores[0]))
        changes_db.append(change_db(host, result[:, 0].ravel()))
    in_call, alone = np.mean(gains, axis=0)
    yield "The guest's gain in ESTOI, of that alone", "Hosts unchanged", "Their mean change", "The largest"
    mean_db = decibels(np.mean(amplitude(np.array(changes_db)) ** 2))
    unchanged = percent(np.equal(changes_db, UNCHANGED_DB))
    yield percent(in_call / alone), unchanged, f"{mean_db:.0f} dB", f"{max(changes_db):.0f} dB"


def background(bench: Bench) -> Table:
    """Recorded noise lies 15 dB under 6 s of speech, a pause of 6 s, and 6 s more."""
    rng, noises = np.random.default_rng(1), [samples_of(item.path) for item in bench.table("noise")]
    swings_db = []
    for index, (dry, _, response) in enumerate(talks(bench, 18)):
        dry[6 * RATE_HZ : 12 * RATE_HZ] = 0
        noise = excerpt(rng, noises[index % len(noises)], len(dry))
        heard = 0.05 * (in_room(dry, response) + amplitude(-15) * noise / noise.std())
        before, after = (
            decibels(one.reshape(-1, RATE_HZ // 2).var(axis=1))[IN_THE_PAUSE]
            for one in (heard, FRONT_ENDS["enhance"](heard))
        )
        swings_db.append(np.ptp(after - before))
    yield "The background's swing through a pause: median", "The largest"
    yield f"{np.median(swings_db):.1f} dB", f"{max(swings_db):.1f} dB"


def close_microphone(bench: Bench) -> Table:
    """What is left of the tail of a microphone with a C50 of 20 to 28 dB, and what dry speech loses."""
    rng, clips = np.random.default_rng(2), list(talks(bench, 6))
    close = [(dry, 0.05 * in_room(dry, at_the_mouth(rng, response, (20, 28)))) for dry, _, response in clips]
    yield "Setting", "ESTOI at the mouth", "The change of dry speech"
    for name, options in {
        "strength 0": {"strength": 0},
        "auto": {},
        "strength 1": {"strength": 1},
        "denoise": {"denoise": True},
    }.items():
        front_end = enhance(**options)
        score = np.mean([estoi(dry, front_end(heard)) for dry, heard in close])
        changes_db = [change_db(0.05 * dry, front_end(0.05 * dry)) for dry, _ in close]
        yield name, f"{score:.3f}", f"{np.median(changes_db):.0f} dB"


TABLES = [turns, background, close_microphone]
