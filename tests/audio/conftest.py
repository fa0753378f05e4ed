import av
import numpy as np
import pytest


@pytest.fixture(scope="session")
def chirp():
    """Makes a sweep in which no two stretches are alike, so that any shift in time shows."""

    def make(rate_hz, seconds):
        time_s = np.arange(round(rate_hz * seconds)) / rate_hz
        return (0.4 * np.sin(2 * np.pi * (200 + 900 * time_s / seconds) * time_s)).astype(np.float32)

    return make


@pytest.fixture(scope="session")
def encode():
    """Writes mono samples, or none, with FFmpeg's encoders, optionally beside a video track."""

    def write(path, samples, rate_hz, codec, *, video=None, options=None):
        with av.open(str(path), "w", options=options or {}) as container:
            picture = video and container.add_stream(video, rate=5, width=32, height=32)
            sound = codec and container.add_stream(codec, rate=rate_hz, layout="mono")
            for _ in range(10 if video else 0):
                container.mux(picture.encode(av.VideoFrame.from_ndarray(np.zeros((32, 32, 3), np.uint8))))
            if video:
                container.mux(picture.encode(None))
            if codec:
                frame = av.AudioFrame.from_ndarray(samples[None], format="flt", layout="mono")
                frame.sample_rate, frame.pts = rate_hz, 0
                container.mux(sound.encode(frame) + sound.encode(None))
        return path

    return write
