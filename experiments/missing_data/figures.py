"""The slides' figures, drawn from one dry utterance and one room."""

import numpy as np
from matplotlib.figure import Figure
from scipy.ndimage import convolve1d

from roomprint.api.models import model_of
from roomprint.recognition import FRAME_RATE_HZ
from roomprint.recognition.masks import a_priori_mask, noise_mask, reverberation_mask
from roomprint.recognition.modulation import low_pass_taps, modulation_filter, modulation_taps
from roomprint.recognition.ratemap import centres_hz, rate_map

CHANNEL = 9
NOISE_SNR_DB = 5


def filter_response():
    figure = Figure(figsize=(8, 2.8), layout="constrained")
    left, right = figure.subplots(1, 2)
    taps = modulation_taps()
    left.plot(np.arange(len(taps)) / FRAME_RATE_HZ, taps)
    left.set(title="Impulse response", xlabel="Time, s")
    gains = np.abs(np.fft.rfft(taps, 4096))[1:]
    frequencies_hz = np.fft.rfftfreq(4096, 1 / FRAME_RATE_HZ)[1:]
    right.plot(frequencies_hz, 20 * np.log10(gains / gains.max() + 1e-9))
    passed_hz = frequencies_hz[gains >= gains.max() / np.sqrt(2)][[0, -1]]
    right.plot(passed_hz, [-3, -3], "o:", color="black")
    title = f"Gain: -3 dB at {passed_hz[0]:.1f} and {passed_hz[1]:.1f} Hz"
    right.set(title=title, xlabel="Modulation frequency, Hz", ylabel="dB", xlim=(0, 16), ylim=(-40, 3))
    return figure


def channel_trace(rates):
    figure = Figure(figsize=(8, 6), layout="constrained")
    axes = figure.subplots(4, sharex=True)
    time_s, trace = np.arange(len(rates)) / FRAME_RATE_HZ, rates[:, CHANNEL]
    panels = {
        f"Rate map at {centres_hz()[CHANNEL]:.0f} Hz": trace,
        "After the low-pass part": convolve1d(trace, low_pass_taps(), mode="nearest"),
        "After the whole modulation filter": modulation_filter(rates)[:, CHANNEL],
        "Reliable (solid) and unreliable (dotted)": np.where(
            reverberation_mask(rates)[:, CHANNEL], trace, np.nan
        ),
    }
    for axis, (title, values) in zip(axes, panels.items(), strict=True):
        axis.plot(time_s, values)
        axis.set_title(title, fontsize="medium")
    axes[-1].plot(time_s, trace, ":", color="C0")
    axes[-1].set_xlabel("Time, s")
    return figure


def maps(panels):
    """Rate maps and masks; black is loud, or reliable."""
    figure = Figure(figsize=(8, 0.4 + 1.5 * len(panels)), layout="constrained")
    axes = figure.subplots(len(panels), sharex=True)
    ticks = [0, 10, 20, 31]
    for axis, (title, values) in zip(axes, panels.items(), strict=True):
        extent = 0, len(values) / FRAME_RATE_HZ, -0.5, 31.5
        axis.imshow(
            values.T, cmap="gray_r", origin="lower", aspect="auto", extent=extent, interpolation="nearest"
        )
        axis.set_yticks(ticks, [f"{hz / 1000:.2f}" for hz in centres_hz()[ticks]])
        axis.set_title(title, fontsize="medium")
        axis.set_ylabel("kHz")
    axes[-1].set_xlabel("Time, s")
    return figure


def draw_figures(dry, reverberant, folder):
    """`dry` and `reverberant` are clips of the same words."""
    samples, rates = dry.features.samples, reverberant.features.rates
    noise = np.random.default_rng(0).normal(0, samples.std() * 10 ** (-NOISE_SNR_DB / 20), len(samples))
    noisy = rate_map(samples + noise)
    in_noise = {
        f'Rate map of "{dry.text}"': dry.features.rates,
        f"In white noise at {NOISE_SNR_DB} dB SNR": noisy,
        "Mask from the local SNR": noise_mask(noisy),
    }
    in_room = {
        "Rate map of the direct sound and early reflections": reverberant.clean_rates,
        "Rate map with strong reverberation": rates,
        "A priori mask": a_priori_mask(reverberant.clean_rates, rates),
        "Modulation mask": reverberation_mask(rates),
        "Learned mask": model_of("mask", None).mask(rates),
    }
    figures = {
        "filter": filter_response(),
        "trace": channel_trace(rates),
        "noise": maps(in_noise),
        "reverberation": maps(in_room),
    }
    for name, figure in figures.items():
        figure.savefig(folder / f"missing_data_{name}.png", dpi=90)
