import numpy as np
import pytest

from roomprint.recognition.utterances import Splitter


def split(samples, block=10**9):
    splitter = Splitter()
    found = [
        u for start in range(0, len(samples), block) for u in splitter.push(samples[start : start + block])
    ]
    return [*found, *splitter.finish()]


def bursts(seconds, starts_s, length_s):
    rng = np.random.default_rng(0)
    samples = 1e-3 * rng.standard_normal(seconds * 16_000, np.float32)
    for start_s in starts_s:
        samples[round(start_s * 16_000) :][: round(length_s * 16_000)] *= 100
    return samples


@pytest.mark.parametrize("block", [999, 10**9])
def test_long_pauses_part_utterances_whatever_the_blocks(block):
    found = split(bursts(60, [1, 2, 15.8, 40], 0.5), block)
    assert [u.start_s for u in found] == pytest.approx([0.75, 15.55, 39.75], abs=0.04)
    assert [len(u.samples) / 16_000 for u in found] == pytest.approx([2, 1, 1], abs=0.07)


def test_unbroken_speech_is_cut_in_its_lulls():
    starts_s = np.arange(0, 59, 0.7)
    found = split(bursts(60, starts_s, 0.5))
    assert len(found) >= 4
    assert max(len(u.samples) for u in found) <= 16.5 * 16_000
    assert all(np.abs(starts_s - u.start_s - 0.25).min() < 0.04 for u in found)


@pytest.mark.parametrize(
    "samples",
    [
        np.zeros(0),
        np.ones(100),
        np.zeros(32_000),
        np.ones(32_000),
        np.sin(np.arange(32_000) / 9),
        bursts(3, [], 0),
    ],
)
def test_steady_sound_holds_no_utterance(samples):
    assert split(samples.astype(np.float32)) == []
