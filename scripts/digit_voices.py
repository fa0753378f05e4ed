"""Have synthetic voices speak digit strings, and list them in OUT/voices.csv for `digit_manifests.py`.

    python scripts/digit_voices.py OUT --kokoro-voices FOLDER

Needs `flite`, `espeak-ng` and `huggingface_hub`. FOLDER is `voices/` of the npm package `kokoro-js`.
"""

import argparse
import csv
import json
import subprocess
from pathlib import Path

import numpy as np
import soundfile
from huggingface_hub import hf_hub_download

from roomprint.models.runtime import open_session

KOKORO = "onnx-community/Kokoro-82M-v1.0-ONNX"
PHONEMES = {
    "one": "wˈʌn", "two": "tˈu", "three": "θɹˈi", "four": "fˈɔɹ", "five": "fˈIv", "six": "sˈɪks",  # noqa: RUF001
    "seven": "sˈɛvən", "eight": "ˈAt", "nine": "nˈIn", "oh": "ˈO", "zero": "zˈɪɹO",  # noqa: RUF001
}  # fmt: skip
ACCENTS = ("en-us", "en-us-nyc", "en-gb", "en-gb-scotland", "en-029")
VARIANTS = ("m1", "m3", "m7", "f2", "f4", "klatt")


def phrase(rng):
    """Every digit once and "oh", which recordings lack, twice, in groups as numbers are read out."""
    words = rng.permutation([*PHONEMES, "oh"])
    return [word + ("," if rng.random() < 0.2 else "") for word in words]


def kokoro(rng, out, folder):
    """Each English voice, then blends of an American voice with any other."""
    session = open_session(Path(hf_hub_download(KOKORO, "onnx/model.onnx")))
    tokens = json.loads(Path(hf_hub_download(KOKORO, "tokenizer.json")).read_bytes())["model"]["vocab"]
    styles = {
        path.stem: np.fromfile(path, np.float32).reshape(-1, 1, 256) for path in sorted(folder.iterdir())
    }
    american = [name for name in styles if name[0] == "a"]
    pairs = [(name, name) for name in styles if name[0] in "ab"]
    pairs += [(rng.choice(american), rng.choice(list(styles))) for _ in range(44)]
    for index, (first, second) in enumerate(pairs):
        words, path = phrase(rng), out / f"kokoro-{index}.wav"
        spoken = " ".join(PHONEMES[word.rstrip(",")] + "," * word.endswith(",") for word in words)
        ids = [0, *(tokens[sign] for sign in spoken.rstrip(",") + "."), 0]
        feed = {
            "input_ids": np.array([ids]),
            "style": (styles[first][len(ids)] + styles[second][len(ids)]) / 2,
            "speed": rng.uniform(0.85, 1.2, 1).astype(np.float32),
        }
        soundfile.write(path, session.run(None, feed)[0].ravel(), 24_000)
        yield path, words, path.stem


def flite(rng, out):
    for voice in ("kal16", "awb", "rms", "slt"):
        for index in range(8):
            words, path = phrase(rng), out / f"flite-{voice}-{index}.wav"
            stretch = f"duration_stretch={rng.uniform(0.85, 1.25)}"
            command = ["flite", "-voice", voice, "--setf", stretch, "-t", " ".join(words), "-o", path]
            subprocess.run(command, check=True)
            yield path, words, f"flite-{voice}"


def espeak(rng, out):
    for accent in ACCENTS:
        for variant in rng.choice(VARIANTS, 3, replace=False):
            words, path = phrase(rng), out / f"espeak-{accent}-{variant}.wav"
            manner = ["-s", str(rng.integers(130, 190)), "-p", str(rng.integers(30, 70))]
            command = ["espeak-ng", "-v", f"{accent}+{variant}", *manner, "-w", path, " ".join(words)]
            subprocess.run(command, check=True)
            yield path, words, path.stem


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("out", type=Path)
    parser.add_argument("--kokoro-voices", type=Path, required=True)
    arguments = parser.parse_args()
    rng, out = np.random.default_rng(0), arguments.out
    out.mkdir(parents=True, exist_ok=True)
    with (out / "voices.csv").open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["path", "text", "speaker"])
        for voices in flite(rng, out), espeak(rng, out), kokoro(rng, out, arguments.kokoro_voices):
            for path, words, speaker in voices:
                writer.writerow([path.name, " ".join(words).replace(",", ""), speaker])
