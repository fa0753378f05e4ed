import io
import os
import struct

import numpy as np
import pytest
import soundfile

from roomprint.audio import open_audio, read_audio
from roomprint.errors import RoomprintError, UsageError

RATE_HZ = 48_000
SECONDS = 6
# Name, codec, video codec, and the largest error that the codec explains.
FILES = [
    ("a.wav", "pcm_s24le", None, 1e-6),
    ("a.flac", "flac", None, 1e-4),
    ("a.mp3", "libmp3lame", None, 0.05),
    ("a.m4a", "aac", None, 0.05),
    ("a.opus", "libopus", None, 0.05),
    ("a.webm", "libopus", None, 0.05),
    ("a.mkv", "flac", "mpeg4", 1e-4),
    ("a.mp4", "aac", "mpeg4", 0.05),
]
NAMES = [name for name, *_ in FILES]


@pytest.fixture(scope="module")
def signal(chirp):
    return chirp(RATE_HZ, SECONDS)


@pytest.fixture(scope="module")
def folder(tmp_path_factory, signal, encode):
    folder = tmp_path_factory.mktemp("formats")
    for name, codec, video, _ in [*FILES, ("a.aac", "aac", None, 0)]:
        encode(folder / name, signal, RATE_HZ, codec, video=video)
    return folder


def rms(samples):
    return np.sqrt(np.mean(samples**2))


@pytest.mark.parametrize(("name", "tolerance"), [(name, tolerance) for name, *_, tolerance in FILES])
def test_every_format_gives_the_signal_without_delay(folder, signal, name, tolerance):
    audio = read_audio(folder / name)
    assert (audio.rate_hz, audio.flags, audio.message) == (RATE_HZ, [], None)
    assert 0 <= audio.samples.shape[1] - len(signal) < 1024
    assert rms(audio.samples[0, : len(signal)] - signal) < tolerance


@pytest.mark.parametrize("name", [*NAMES, "a.aac"])
@pytest.mark.parametrize("start_s", [0.01, 2.3457, 4.5001])
def test_a_stretch_is_sample_exact(folder, name, start_s):
    whole = read_audio(folder / name).samples
    stretch = read_audio(folder / name, start_s=start_s, duration_s=0.5)
    first = round(start_s * RATE_HZ)
    # A shift of one sample would make an error of 0.03.
    np.testing.assert_allclose(stretch.samples, whole[:, first : first + RATE_HZ // 2], atol=0.005)
    assert stretch.flags == []


def test_a_stretch_of_vorbis_with_transients_is_exact(tmp_path, signal):
    clicks = signal.copy()
    clicks[::7001] += 0.5
    soundfile.write(tmp_path / "a.ogg", clicks, RATE_HZ)
    whole = read_audio(tmp_path / "a.ogg").samples
    for first in range(2 * RATE_HZ, 5 * RATE_HZ, 7919):
        stretch = read_audio(tmp_path / "a.ogg", start_s=first / RATE_HZ, duration_s=0.1).samples
        np.testing.assert_allclose(stretch, whole[:, first : first + 4800], atol=1e-5)


@pytest.mark.parametrize("suffix", ["wav", "flac"])
def test_a_late_stretch_is_sought_not_decoded(suffix):
    class Counting(io.BytesIO):
        bytes_read = 0

        def read(self, size=-1):
            data = super().read(size)
            self.bytes_read += len(data)
            return data

    noise = np.random.default_rng(0).uniform(-0.5, 0.5, 16_000 * 600)
    file = Counting()
    soundfile.write(file, noise, 16_000, format=suffix)
    np.testing.assert_allclose(read_audio(file, start_s=590).samples[0], noise[-160_000:], atol=1e-4)
    assert file.bytes_read < len(file.getvalue()) / 4


@pytest.mark.parametrize(
    "subtype", ["PCM_U8", "PCM_16", "PCM_24", "PCM_32", "FLOAT", "DOUBLE", "ULAW", "ALAW"]
)
@pytest.mark.parametrize("container", ["WAV", "RF64", "W64", "AIFF"])
def test_samples_equal_libsndfiles(tmp_path, signal, subtype, container):
    soundfile.write(tmp_path / "a", np.c_[signal, -signal / 2][:4000], 22_050, subtype, format=container)
    audio = read_audio(tmp_path / "a")
    np.testing.assert_allclose(audio.samples, soundfile.read(tmp_path / "a")[0].T, atol=1e-7)
    assert audio.flags == []


def test_sphere_opens(tmp_path, signal):
    soundfile.write(tmp_path / "a.sph", signal, RATE_HZ, format="NIST")
    np.testing.assert_allclose(read_audio(tmp_path / "a.sph").samples[0], signal, atol=1e-4)


def test_floats_beyond_full_scale_and_far_below_it_survive(tmp_path, signal):
    for gain in (1e-7, 30_000):
        soundfile.write(tmp_path / "a.wav", gain * signal, RATE_HZ, "FLOAT")
        np.testing.assert_allclose(read_audio(tmp_path / "a.wav").samples[0], gain * signal, rtol=1e-6)


@pytest.mark.parametrize(("name", "channels"), [("a.wav", 30), ("a.wav", 64), ("a.ogg", 12)])
def test_many_channels_stay_apart(tmp_path, signal, name, channels):
    soundfile.write(tmp_path / name, signal[:8000, None] * np.linspace(0, 1, channels), RATE_HZ)
    np.testing.assert_allclose(
        read_audio(tmp_path / name).samples, soundfile.read(tmp_path / name)[0].T, atol=1e-5
    )


def test_raw_g722_is_known_by_its_name(tmp_path, chirp, encode):
    audio = read_audio(encode(tmp_path / "a.g722", chirp(16_000, 1), 16_000, "g722"))
    assert (audio.rate_hz, audio.samples.shape) == (16_000, (1, 16_000))


def test_a_long_file_comes_in_short_blocks(tmp_path, chirp):
    soundfile.write(tmp_path / "a.flac", chirp(8000, 60), 8000)
    with open_audio(tmp_path / "a.flac") as stream:
        lengths = [block.shape[1] for block in stream.blocks()]
    assert max(lengths) < 13 * 8000
    assert stream.duration_s == sum(lengths) / 8000 == 60


def test_bytes_files_and_pipes_equal_the_path(folder):
    class Pipe(io.BytesIO):
        def seekable(self):
            return False

    data = (folder / "a.m4a").read_bytes()
    for source in (data, io.BytesIO(data), Pipe(data)):
        audio = read_audio(source)
        assert audio.path is None
        np.testing.assert_array_equal(audio.samples, read_audio(folder / "a.m4a").samples)


@pytest.mark.parametrize(
    "name",
    [
        "a b.wav",
        "http:12:30.wav",
        "Zoë's 録音.wav",
        "=1+1.wav",
        "<b>%03d.wav",
        "-",
        "a.mp3",
        os.fsdecode(b"caf\xe9.wav"),
    ],
)
def test_any_name_opens(tmp_path, monkeypatch, folder, name):
    monkeypatch.chdir(tmp_path)
    (tmp_path / name).write_bytes((folder / "a.wav").read_bytes())
    assert read_audio(name).samples.shape == (1, SECONDS * RATE_HZ)


def test_latin_1_tags_do_not_matter(tmp_path, signal):
    with soundfile.SoundFile(tmp_path / "a.wav", "w", RATE_HZ, 1) as file:
        file.title = "cafe"
        file.write(signal)
    assert read_audio((tmp_path / "a.wav").read_bytes().replace(b"cafe", b"caf\xe9")).flags == []


@pytest.mark.parametrize("name", ["a.wav", "a.flac", "a.mp3", "a.opus", "a.webm", "a.mkv", "a.aac"])
def test_a_truncated_file_gives_what_is_there_and_says_so(folder, name):
    data = (folder / name).read_bytes()
    audio = read_audio(data[: len(data) * 6 // 10])
    assert audio.flags == ["truncated"]
    assert f"{audio.samples.shape[1] / RATE_HZ:.2f} s" in audio.message
    np.testing.assert_array_equal(audio.samples[:, :RATE_HZ], read_audio(data).samples[:, :RATE_HZ])


@pytest.mark.parametrize("name", ["a.flac", "a.mp3", "a.m4a", "a.opus"])
def test_time_does_not_drift_over_damage(folder, name):
    data = bytearray((folder / name).read_bytes())
    whole = read_audio(bytes(data)).samples[0]
    size = len(data) // 20
    data[8 * size : 9 * size] = np.random.default_rng(1).bytes(size)
    audio = read_audio(bytes(data))
    assert audio.flags == ["damaged"]
    assert "could not be decoded" in audio.message
    late = slice(5 * RATE_HZ, 11 * RATE_HZ // 2)
    np.testing.assert_allclose(audio.samples[0, late], whole[late], atol=0.005)


def test_a_tag_between_joined_mp3_files_takes_no_time(folder):
    data = (folder / "a.mp3").read_bytes()
    picture = b"ID3\3\0\0\0\4\0\0" + bytes(4 << 14)
    assert read_audio(data + picture + data).samples.shape[1] / RATE_HZ == pytest.approx(
        2 * SECONDS, abs=0.15
    )


@pytest.mark.parametrize("size", [0, 0xFFFFFFFF])
def test_a_wav_whose_size_was_never_written_is_read_whole(folder, size):
    data = bytearray((folder / "a.wav").read_bytes())
    struct.pack_into("<I", data, data.index(b"data") + 4, size)
    audio = read_audio(bytes(data))
    assert (audio.samples.shape, audio.flags) == ((1, SECONDS * RATE_HZ), [])


@pytest.mark.parametrize("name", NAMES)
def test_random_damage_gives_finite_audio_or_a_clear_error(folder, name):
    random = np.random.default_rng(0)
    for reach in (100, 1000, None, None):
        data = np.frombuffer((folder / name).read_bytes(), np.uint8).copy()
        data[random.integers(reach or len(data), size=20)] = random.integers(256, size=20)
        try:
            assert np.isfinite(read_audio(data.tobytes(), start_s=random.choice([0, 3])).samples).all()
        except RoomprintError as error:
            assert str(error).startswith("the input: ")


def test_unreadable_files_are_named_with_the_cause(tmp_path, signal, encode):
    (tmp_path / "empty.wav").touch()
    (tmp_path / "text.wav").write_text("Minutes of the meeting\n" * 50)
    (tmp_path / "text.mp3").write_text("Minutes of the meeting\n" * 50)
    (tmp_path / "folder.wav").mkdir()
    encode(tmp_path / "mute.mp4", None, RATE_HZ, None, video="mpeg4")
    soundfile.write(tmp_path / "header.wav", signal[:0], RATE_HZ)
    soundfile.write(tmp_path / "rifx.wav", signal, RATE_HZ, endian="BIG")
    soundfile.write(tmp_path / "g721.wav", signal, 8000, "G721_32")
    soundfile.write(tmp_path / "slow.wav", signal, 4000)
    soundfile.write(tmp_path / "fast.wav", signal, 768_000)
    soundfile.write(tmp_path / "wide.wav", np.zeros((100, 65)), RATE_HZ)
    soundfile.write(tmp_path / "nan.wav", np.full(100, np.nan), RATE_HZ, "FLOAT")
    causes = {
        "missing.wav": "no such file",
        "empty.wav": "empty",
        "text.wav": "not audio",
        "text.mp3": "not audio",
        "folder.wav": "a folder",
        "mute.mp4": "no audio track",
        "header.wav": "no samples",
        "rifx.wav": "big-endian",
        "g721.wav": "G.721",
        "slow.wav": "4000 Hz is outside",
        "fast.wav": "768000 Hz is outside",
        "wide.wav": "65 channels",
        "nan.wav": "every sample is NaN",
    }
    for name, cause in causes.items():
        with pytest.raises(RoomprintError, match=f"{name}: .*{cause}"):
            read_audio(tmp_path / name)


def test_a_playlist_cannot_open_other_files(tmp_path, folder):
    (tmp_path / "a.wav").write_bytes((folder / "a.wav").read_bytes())
    (tmp_path / "list.ffconcat").write_text("ffconcat version 1.0\nfile a.wav\n")
    with pytest.raises(RoomprintError, match="not audio"):
        read_audio(tmp_path / "list.ffconcat")


def test_wrong_stretches_are_refused(folder):
    for name in ("a.wav", "a.mp3"):
        with pytest.raises(RoomprintError, match="ends before 60 s"):
            read_audio(folder / name, start_s=60)
    for stretch in ({"start_s": -1}, {"start_s": np.nan}, {"duration_s": 0}, {"duration_s": np.inf}):
        with pytest.raises(UsageError):
            read_audio(folder / "a.wav", **stretch)
    assert read_audio(folder / "a.wav", start_s=5, duration_s=100).samples.shape == (1, RATE_HZ)
