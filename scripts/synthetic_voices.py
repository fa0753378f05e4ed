"""Have synthetic voices speak digits and other words, and list them in OUT/voices.csv.

    python scripts/synthetic_voices.py OUT --kokoro-voices FOLDER

Needs `flite`, `espeak-ng`, `pocketsphinx` for its word lists, and `huggingface_hub`. FOLDER is `voices/` of
the npm package `kokoro-js`. OUT/*.opus are the files in the package's `training/recognizer`.
"""

import argparse
import csv
import json
import subprocess
from functools import cache
from pathlib import Path

import numpy as np
import soundfile
import soxr
from huggingface_hub import hf_hub_download
from pocketsphinx import Decoder

import roomprint
from roomprint.models.runtime import open_session

KOKORO = "onnx-community/Kokoro-82M-v1.0-ONNX"
PHONEMES = {
    "one": "wˈʌn", "two": "tˈu", "three": "θɹˈi", "four": "fˈɔɹ", "five": "fˈIv", "six": "sˈɪks",  # noqa: RUF001
    "seven": "sˈɛvən", "eight": "ˈAt", "nine": "nˈIn", "oh": "ˈO", "zero": "zˈɪɹO",  # noqa: RUF001
}  # fmt: skip
KOKORO_VOWELS = {"eɪ": "A", "aɪ": "I", "oʊ": "O", "aʊ": "W", "ɔɪ": "Y", "ː": ""}  # noqa: RUF001
ACCENTS = ("en-us", "en-us-nyc", "en-gb", "en-gb-scotland", "en-029")
VARIANTS = ("m1", "m3", "m7", "f2", "f4", "klatt")
# Left out of the other words, so that these stay a fair trial of a new vocabulary.
COMMANDS = ("yes", "no", "up", "down", "left", "right", "on", "off", "stop", "go")
COMMONEST = 4000


def digits(rng):
    """Every digit once and "oh", which recordings lack, twice, in groups as numbers are read out."""
    words = rng.permutation([*PHONEMES, "oh"])
    return [word + ("," if rng.random() < 0.2 else "") for word in words]


@cache
def short_words():
    """Common words of two to five sounds, which sound like no digit and no command."""
    decoder = Decoder(loglevel="FATAL")
    lines = Path(decoder.config["dict"]).read_text().splitlines()
    sounds = {word: tuple(phones) for word, *phones in map(str.split, lines) if word.isalpha()}
    taken = {sounds[word] for word in (*PHONEMES, *COMMANDS)}
    model = decoder.get_lm()
    common = sorted(sounds, key=lambda word: -model.prob([word]))[:COMMONEST]
    return [
        word for word in common if len(word) > 2 and 2 <= len(sounds[word]) <= 5 and sounds[word] not in taken
    ]


def others(rng):
    """Words that are each said alone."""
    return [f"{word}." for word in rng.choice(short_words(), 12)]


def phonemes(word):
    bare = word.rstrip(",.")
    if bare in PHONEMES:
        return PHONEMES[bare] + word[len(bare) :]
    spoken = subprocess.check_output(["espeak-ng", "-q", "--ipa", "-v", "en-us", bare], text=True).strip()
    for vowel, sign in KOKORO_VOWELS.items():
        spoken = spoken.replace(vowel, sign)
    return spoken + word[len(bare) :]


def kokoro(rng, out, folder):
    """Each English voice, then blends of an American voice with any other."""
    session = open_session(Path(hf_hub_download(KOKORO, "onnx/model.onnx")))
    tokens = json.loads(Path(hf_hub_download(KOKORO, "tokenizer.json")).read_bytes())["model"]["vocab"]
    styles = {
        path.stem: np.fromfile(path, np.float32).reshape(-1, 1, 256) for path in sorted(folder.iterdir())
    }
    american = [name for name in styles if name[0] == "a"]
    pairs = [(name, name) for name in styles if name[0] in "ab"]
    pairs += [(rng.choice(american), rng.choice(list(styles))) for _ in range(32)]
    for index, (first, second) in enumerate(pairs):
        for phrase in (digits, others)[: 2 - index % 2]:
            words, path = phrase(rng), out / f"kokoro-{phrase.__name__}-{index}.wav"
            spoken = " ".join(map(phonemes, words)).rstrip(",.") + "."
            ids = [0, *(tokens[sign] for sign in spoken if sign in tokens), 0]
            feed = {
                "input_ids": np.array([ids]),
                "style": (styles[first][len(ids)] + styles[second][len(ids)]) / 2,
                "speed": rng.uniform(0.85, 1.2, 1).astype(np.float32),
            }
            soundfile.write(path, session.run(None, feed)[0].ravel(), 24_000)
            yield path, words, f"kokoro-{index}"


def flite(rng, out):
    for voice in ("kal16", "awb", "rms", "slt"):
        for index in range(12):
            words, path = (digits if index % 2 else others)(rng), out / f"flite-{voice}-{index}.wav"
            stretch = f"duration_stretch={rng.uniform(0.85, 1.25)}"
            text = " ".join(words).title()
            subprocess.run(["flite", "-voice", voice, "--setf", stretch, "-t", text, "-o", path], check=True)
            yield path, words, f"flite-{voice}"


def espeak(rng, out):
    for accent in ACCENTS:
        for variant in rng.choice(VARIANTS, 3, replace=False):
            manner = [
                "-v",
                f"{accent}+{variant}",
                "-s",
                str(rng.integers(130, 190)),
                "-p",
                str(rng.integers(30, 70)),
            ]
            for phrase in digits, others:
                words, path = phrase(rng), out / f"espeak-{phrase.__name__}-{accent}-{variant}.wav"
                subprocess.run(["espeak-ng", *manner, "-w", path, " ".join(words).title()], check=True)
                yield path, words, f"espeak-{accent}-{variant}"


def lone_digits(rng, path):
    """A few of a string's digits, with pauses between them."""
    samples, rate_hz = soundfile.read(path)
    words = [word for word in roomprint.recognize(path).words if word.word != "oh"]
    spans = (rate_hz * np.array([word.start_s, word.end_s]) for word in rng.permutation(words)[:4])
    return np.concatenate([np.pad(samples[slice(*span.astype(int))], rate_hz // 12) for span in spans])


def write_packaged(path, parts):
    samples = soxr.resample(np.concatenate([0.05 * part / part.std() for part in parts]), 24_000, 16_000)
    with soundfile.SoundFile(path, "w", 16_000, 1, "OPUS", format="OGG", compression_level=0.95) as file:
        for block in np.array_split(samples, len(parts)):
            file.write(block)


def write_words_to_reject(out):
    rng = np.random.default_rng(0)
    words, strings = (sorted(out.glob(f"kokoro-{kind}-*.wav")) for kind in ("others", "digits"))
    write_packaged(out / "other_words.opus", [soundfile.read(path)[0] for path in words])
    write_packaged(out / "digits.opus", [lone_digits(rng, path) for path in strings])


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
                writer.writerow([path.name, " ".join(word.rstrip(",.") for word in words), speaker])
    write_words_to_reject(out)
