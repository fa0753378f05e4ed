#!/usr/bin/env bash
# Trains the shipped digit recogniser: `recipes/recognizer.sh CORPUS SHARE KOKORO_VOICES OUT`, in a clone with the
# `train` extra. The scripts' docstrings say what else they need. The model is OUT/recognizer. Run it again to resume.
set -euo pipefail
corpus=$1 share=$2 kokoro_voices=$3 out=$4
repository=$(dirname "$0")/..

mkdir -p "$out/released"
git -C "$repository" archive 6296724:src/roomprint/models/recognizer | tar -x -C "$out/released"

if [ ! -e "$out/digits.csv" ]; then
    python "$repository/scripts/speech_units.py" "$corpus" "$out/units.csv"
    python "$repository/scripts/synthetic_voices.py" "$out/voices" --kokoro-voices "$kokoro_voices"
    python "$repository/scripts/digit_manifests.py" "$corpus" "$share" "$out/voices" "$out/digits.csv"
fi
roomprint train recognizer "$out/digits.csv" "$out/units.csv" \
    --words zero,one,two,three,four,five,six,seven,eight,nine,oh \
    --responses "$corpus/rooms.csv" --noise "$corpus/noise.csv" \
    --init "$out/released" --steps 8000 --learning-rate 0.002 --seed 1 \
    --resume -o "$out/recognizer"
