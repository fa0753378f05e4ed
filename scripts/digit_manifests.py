"""Write the manifest that the shipped digit recogniser is trained on.

    python scripts/digit_manifests.py CORPUS SHARE VOICES OUT.csv

SHARE is the `usr/share` folder of Debian's asterisk-core-sounds-*-g722, and VOICES the folder that
`synthetic_voices.py` wrote.
"""

import argparse
import csv
import re
from pathlib import Path

DIGITS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
EXCERPT_S = 5


def table(path):
    with path.open(newline="") as file:
        return [row | {"path": path.parent / row["path"]} for row in csv.DictReader(file)]


def recorded(corpus):
    """AN4 is the only source of connected digits by many adults, so it is listed twice."""
    for row in table(corpus / "digits.csv"):
        if row["split"] != "train":
            continue
        if row["source"] == "fsdd" and int(row["path"].stem.split("_")[-1]) >= 8:
            continue  # or its six speakers would say half of all the digits
        line = row["path"], re.sub(r"\bo\b", "oh", row["text"]), row["speaker"]
        yield from [line] * (2 if row["source"] == "an4" else 1)


def commands(corpus):
    """Lone words on people's own microphones. Their digits are few, and are listed four times."""
    for row in table(corpus / "commands.csv"):
        if row["split"] == "train":
            yield from [(row["path"], row["text"], row["speaker"])] * (4 if row["text"] in DIGITS else 1)


def held_out(corpus):
    for name in "digits.csv", "commands.csv":
        for row in table(corpus / name):
            if row["split"] == "valid":
                yield row["path"], row["text"], row["speaker"], "", "", "valid"


def studio(share):
    folder = share / "asterisk/sounds/en_US_f_Allison/digits"
    for name, word in [*enumerate(DIGITS), ("oh", "oh")]:
        yield from [(folder / f"{name}.g722", word, "allison")] * 2


def other(corpus):
    """Excerpts without text: noise and sounds, which must give no words."""
    for name, every_s in ("noise.csv", 35), ("sounds.csv", 5):
        for row in table(corpus / name):
            if row["split"] == "train":
                for offset_s in range(1, int(float(row["seconds"])) - EXCERPT_S, every_s):
                    yield row["path"], "", row["path"].stem, offset_s, EXCERPT_S


def write(path, rows):
    with path.open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["path", "text", "speaker", "offset_s", "duration_s", "split"])
        writer.writerows((*row, "", "", "")[:6] for row in rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    for name in "corpus", "share", "voices", "out":
        parser.add_argument(name, type=lambda text: Path(text).resolve())
    arguments = parser.parse_args()
    corpus = arguments.corpus
    voices = [(row["path"], row["text"], row["speaker"]) for row in table(arguments.voices / "voices.csv")]
    spoken = [*recorded(corpus), *commands(corpus), *studio(arguments.share), *voices]
    write(arguments.out, [*spoken, *other(corpus), *held_out(corpus)])
