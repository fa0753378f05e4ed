import io
import json

import av
import numpy as np
import pytest
import soundfile
from scipy import signal

from roomprint import RoomprintError, UsageError, measure
from roomprint.simulation.example import example_recording, synthetic_speech

RATE_HZ = 16_000


def one(samples, rate_hz=RATE_HZ, **options):
    [row] = measure(samples, sample_rate=rate_hz, **options)
    return row


def noise(length, seed=1):
    return np.random.default_rng(seed).normal(size=length)


@pytest.mark.parametrize("rate_hz", [22_050, 44_100, 48_000, 96_000])
def test_each_band_has_its_own_exact_decay(rate_hz):
    time_s = np.arange(2 * rate_hz) / rate_hz
    t60_s = [1.2, 1.1, 1.0, 0.9, 0.8, 0.7, 0.6]
    tones = [np.sin(2 * np.pi * 125 * 2**n * time_s) * 10 ** (-3 * time_s / t) for n, t in enumerate(t60_s)]
    row = one(sum(tones) / 8, rate_hz)
    assert row.t60_s == row.t30_s == pytest.approx(t60_s, rel=0.02)
    assert row.t20_s == pytest.approx(t60_s, rel=0.02)
    assert row.edt_s == pytest.approx(t60_s, rel=0.03)
    assert row.d50 == pytest.approx([1 - 10 ** (-0.3 / t) for t in t60_s], abs=0.02)
    assert row.c80_db == pytest.approx([10 * np.log10(10 ** (0.48 / t) - 1) for t in t60_s], abs=0.3)
    assert row.t60_mid_s == pytest.approx(0.95, rel=0.02)
    assert (row.status, row.message, row.flags) == ("ok", None, [])
    json.dumps(row.to_dict(), allow_nan=False)


@pytest.mark.parametrize(
    "altered",
    [
        pytest.param(lambda x: np.pad(x, (9000, 0)), id="delay"),
        pytest.param(lambda x: np.pad(x, (0, 80_000)), id="zeros behind"),
        pytest.param(lambda x: x + 6e-4 * noise(len(x)), id="noise floor"),
        pytest.param(
            lambda x: np.pad(np.pad(x, 5000) + 6e-4 * noise(len(x) + 10_000), 30_000), id="all three"
        ),
        pytest.param(lambda x: x[:6500], id="cut tail"),
        pytest.param(lambda x: x + 0.2, id="DC offset"),
        pytest.param(lambda x: x * -1e-7, id="faint and inverted"),
        pytest.param(lambda x: (x * 30_000).astype(np.int16), id="16 bits"),
    ],
)
def test_what_surrounds_a_response_does_not_matter(decaying_noise, altered):
    clean, row = one(decaying_noise()), one(altered(decaying_noise()))
    assert row.t60_s == pytest.approx(clean.t60_s, rel=0.04)
    assert row.t60_mid_s == pytest.approx(clean.t60_mid_s, rel=0.01)
    assert row.c50_db == pytest.approx(clean.c50_db, abs=0.1)
    assert (row.drr_db, row.c50_broadband_db) == pytest.approx(
        (clean.drr_db, clean.c50_broadband_db), abs=0.1
    )
    assert row.sti == pytest.approx(clean.sti, abs=0.005)


def test_a_tail_cut_at_33_db_still_gives_t20(decaying_noise):
    row = one(decaying_noise()[:4400])
    assert row.t30_s[3:] == [None] * 4
    assert row.t60_s[3:] == pytest.approx(one(decaying_noise()).t20_s[3:], rel=0.03)


@pytest.mark.parametrize("noise_db", [-30, -35, -40, -45, -50, -60])
@pytest.mark.parametrize("fade_share", [1, 0.5, 0.2])
def test_faded_noise_never_becomes_a_t60(decaying_noise, noise_db, fade_share):
    clean = decaying_noise(0.5, 3)
    fade = np.clip(np.linspace(1 / fade_share, 0, len(clean)), 0, 1)
    row = one(clean + 0.2 * 10 ** (noise_db / 20) * fade * noise(len(clean)))
    # The lowest two bands' decays waver so much by chance that a slight bend passes there.
    for t60_s, clean_s, slack in zip(row.t60_s, one(clean).t60_s, [0.4] * 2 + [0.15] * 5, strict=True):
        assert "no T60" in row.message if t60_s is None else t60_s == pytest.approx(clean_s, rel=slack)


def test_a_double_slope_has_no_t60_and_says_why(decaying_noise):
    row = one(decaying_noise(0.3, 4) + 10 ** (-32 / 20) * decaying_noise(3, 4, seed=1))
    assert row.t60_s == [None] * 7
    assert "no straight line" in row.message
    assert row.flags == ["bent_decay"]
    assert None not in row.c50_db


def test_a_strong_late_echo_belongs_to_its_response(decaying_noise):
    response = decaying_noise(2.5, 4)
    response[4000:4080] += 0.3 * noise(80)
    row = one(response)
    assert (row.offset_s, row.duration_s) == pytest.approx((0, 4), abs=0.001)
    assert row.t60_mid_s == pytest.approx(2.5, rel=0.05)


def test_a_noisy_band_alone_is_null(decaying_noise):
    clean = decaying_noise()
    row = one(clean + 0.005 * np.sin(2 * np.pi * 110 * np.arange(len(clean)) / RATE_HZ))
    assert row.t60_s[0] is None
    assert row.t60_s[1:] == pytest.approx(one(clean).t60_s[1:], rel=0.05)
    assert "125 Hz: too little decay above the noise" in row.message


@pytest.mark.parametrize("up", [1, 6])
def test_a_band_above_nyquist_is_null_even_after_upsampling(decaying_noise, up):
    row = one(signal.resample_poly(np.pad(decaying_noise(rate_hz=8000), 100), up, 1), 8000 * up)
    assert (row.t60_s[-1], row.c50_db[-1], row.flags) == (None, None, ["narrowband"])
    assert row.t60_s[2:-1] == pytest.approx([0.5] * 4, rel=0.12)


def test_third_octaves(decaying_noise):
    response = decaying_noise(1.5, 2.5, 48_000)
    row, octaves = one(response, 48_000, bands="third"), one(response, 48_000)
    assert (row.bands_hz[0], row.bands_hz[-1], len(row.ts_s)) == (100, 10_000, 21)
    assert row.t60_s[8:] == pytest.approx([1.5] * 13, rel=0.1)
    assert row.t60_mid_s == pytest.approx(1.5, rel=0.05)
    assert row.sti == octaves.sti
    with pytest.raises(UsageError, match="octave"):
        one(response, bands="fifth")


def test_a_row_per_channel(decaying_noise):
    samples = np.stack([decaying_noise(0.4), np.zeros(24_000), decaying_noise(0.8)])
    rows = measure(samples, sample_rate=RATE_HZ)
    assert [(row.channel, row.status) for row in rows] == [(0, "ok"), (1, "no_decay"), (2, "ok")]
    assert [rows[0].t60_mid_s, rows[2].t60_mid_s] == pytest.approx([0.4, 0.8], rel=0.1)
    assert one(samples, channel=2) == rows[2]
    with pytest.raises(RoomprintError, match="no channel 3"):
        one(samples, channel=3)


@pytest.mark.parametrize(
    "make",
    [
        pytest.param(lambda: noise(48_000), id="noise"),
        pytest.param(lambda: np.pad(noise(16_000), 8000), id="a burst of noise"),
        pytest.param(lambda: np.sin(np.arange(48_000) / 20), id="hum"),
        pytest.param(lambda: np.zeros(16_000), id="silence"),
        pytest.param(lambda: np.ones(3), id="three samples"),
        pytest.param(synthetic_speech, id="dry speech"),
        pytest.param(lambda: example_recording()[0], id="speech in a room"),
        pytest.param(lambda: example_recording(1, 2.0)[0][20_000:84_000], id="speech in a hall"),
    ],
)
def test_other_sounds_have_no_decay(make):
    row = one(make())
    assert (row.status, row.t60_s, row.c50_broadband_db, row.sti) == ("no_decay", [None] * 7, None, None)
    assert "roomprint analyze" in row.message


def talk_and_pops(room, pops, seconds):
    """Talk that stops shortly before each pop; `pops` maps seconds to peak levels."""
    talk, bangs = np.zeros((2, seconds * RATE_HZ))
    speech = synthetic_speech()[RATE_HZ : 3 * RATE_HZ]
    for at_s, peak in pops.items():
        talk[round((at_s - 2.3) * RATE_HZ) :][: len(speech)] = speech
        bangs[round(at_s * RATE_HZ) :][: len(room)] = peak * room / np.abs(room).max()
    talk = signal.oaconvolve(talk, room)[: len(talk)]
    return np.clip(bangs + 0.2 * talk / np.abs(talk).max() + 1e-4 * noise(len(talk)), -1, 1)


def video(samples):
    file = io.BytesIO()
    with av.open(file, "w", format="mp4") as container:
        picture = container.add_stream("mpeg4", rate=1, width=16, height=16)
        sound = container.add_stream("aac", rate=RATE_HZ, layout="mono", bit_rate=96_000)
        frame = av.AudioFrame.from_ndarray(samples.astype(np.float32)[None], "fltp", "mono")
        frame.sample_rate, frame.pts = RATE_HZ, 0
        container.mux(picture.encode(av.VideoFrame(16, 16, "yuv420p")) + picture.encode())
        container.mux(sound.encode(frame) + sound.encode())
    return file.getvalue()


def test_a_video_with_talk_gives_a_row_per_pop(decaying_noise):
    room = decaying_noise(0.6)
    rows = measure(video(talk_and_pops(room, {3.0: 0.6, 7.5: 3, 12.25: 0.5}, 15)))
    assert [row.offset_s for row in rows] == pytest.approx([3.0, 7.5, 12.25], abs=0.02)
    assert [row.t60_mid_s for row in rows] == pytest.approx([one(room).t60_mid_s] * 3, rel=0.08)
    assert ["clipped" in row.flags for row in rows] == [False, True, False]


def test_a_long_recording_gives_each_pop_once(decaying_noise):
    times_s = [3, 56, 59.99, 64, 120.01, 170]
    samples = talk_and_pops(decaying_noise(0.6), dict.fromkeys(times_s, 0.8), 200)
    rows = measure(samples, sample_rate=RATE_HZ)
    assert [row.offset_s for row in rows] == pytest.approx(times_s, abs=0.01)
    assert one(samples, start_s=63, duration_s=4).offset_s == rows[3].offset_s


def test_a_response_longer_than_a_minute_is_refused(decaying_noise):
    response = decaying_noise(1, 61, 8000) + 1e-4 * noise(61 * 8000)
    with pytest.raises(RoomprintError, match="60 s at most"):
        one(response, 8000)
    assert one(response, 8000, duration_s=60).t60_mid_s == pytest.approx(1, rel=0.1)


def test_nan_samples_are_reported(decaying_noise):
    response = decaying_noise()
    response[3000] = np.nan
    row = one(response)
    assert (row.status, row.flags) == ("ok", ["damaged"])
    assert "NaN" in row.message


def test_sofa_gives_a_row_per_measurement_and_receiver(decaying_noise, tmp_path):
    import sofar

    sofa = sofar.Sofa("GeneralFIR")
    sofa.Data_IR = np.array([[decaying_noise(t60_s) for t60_s in pair] for pair in [(0.3, 0.5), (0.7, 0.9)]])
    sofa.Data_SamplingRate, sofa.Data_Delay, sofa.ReceiverPosition = (
        RATE_HZ,
        np.zeros((1, 2)),
        np.zeros((2, 3)),
    )
    path = tmp_path / "room.sofa"
    sofar.write_sofa(path, sofa)
    rows = measure(path)
    assert [(row.path, row.channel) for row in rows] == [(str(path), n) for n in range(4)]
    assert [row.t60_mid_s for row in rows] == pytest.approx([0.3, 0.5, 0.7, 0.9], rel=0.1)
    assert measure(path.read_bytes(), channel=3)[0].t60_s == rows[3].t60_s
    path.write_bytes(path.read_bytes()[:5000])
    with pytest.raises(RoomprintError, match=r"room\.sofa: not a readable SOFA file"):
        measure(path)


@pytest.mark.parametrize(
    ("room", "t60_s", "c50_db", "drr_db"),
    [("a", 0.32, 16.5, 6.09), ("b", 0.47, 11.4, 5.31), ("c", 0.68, 17.4, 8.82), ("d", 0.89, 9.43, 6.12)],
)
def test_the_surrey_rooms_measure_as_published(corpus, room, t60_s, c50_db, drr_db):
    rows = measure(corpus / "originals" / f"surrey-room-{room}.wav")
    assert [row.t60_mid_s for row in rows] == pytest.approx([t60_s] * 2, rel=0.15)
    assert np.mean([row.c50_broadband_db for row in rows]) == pytest.approx(c50_db, abs=0.3)
    assert np.mean([row.drr_db for row in rows]) == pytest.approx(drr_db, abs=0.3)


def test_every_measured_room_is_one_impulse_and_no_recorded_speech_is(corpus):
    for path in sorted((corpus / "rooms").rglob("*.flac"))[::5]:
        assert one(*soundfile.read(path)).status == "ok", path
    for path in (corpus / "recordings").iterdir():
        assert [row.status for row in measure(path)] == ["no_decay"], path
