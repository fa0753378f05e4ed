"""The benchmarks' inputs, made from the project's own example recording or from one that is given."""

import os
import wave
from pathlib import Path

import numpy as np

from roomprint.arrays import FloatArray
from roomprint.audio import read_audio, resample, write_audio
from roomprint.rows import RATE_HZ
from roomprint.simulation.example import example_recording

CLIP_S = 4


class Material:
    def __init__(self, folder: Path, scale: float, speech: Path | None = None) -> None:
        self.folder, self._scale = folder, scale
        self._recording, self.response = example_recording()
        if speech:
            audio = read_audio(speech)
            self._recording = resample(audio.samples[0], audio.rate_hz, RATE_HZ)

    def scaled(self, size: int) -> int:
        return max(10, round(size * self._scale))

    def speech(self, seconds: float) -> FloatArray:
        return np.resize(self._recording, round(seconds * RATE_HZ))

    def recording(self, seconds: int) -> Path:
        """A 16-bit WAV file of speech at 16 kHz."""
        path = self.folder / f"{seconds}.wav"
        if not path.exists():
            with wave.open(str(path), "wb") as file:
                file.setparams((1, 2, RATE_HZ, 0, "NONE", ""))
                minute = (self.speech(60) * 32767).astype("<i2")
                for done_s in range(0, seconds, 60):
                    file.writeframes(minute[: (seconds - done_s) * RATE_HZ].tobytes())
        return path

    def file(self, name: str, samples: FloatArray) -> Path:
        write_audio(self.folder / name, samples, rate_hz=RATE_HZ, overwrite=True)
        return self.folder / name

    def copies(self, source: Path, count: int) -> Path:
        """A folder with `count` names for one file."""
        folder = self.folder / f"{source.stem}-{count}"
        if not folder.exists():
            folder.mkdir()
            for number in range(count):
                os.link(source, folder / f"{number:05d}{source.suffix}")
        return folder

    def clips(self, count: int) -> Path:
        return self.copies(self.file("clip.flac", self.speech(CLIP_S)), count)

    def output(self, suffix: str) -> list[object]:
        return ["-o", self.folder / f"output{suffix}", "--overwrite"]
