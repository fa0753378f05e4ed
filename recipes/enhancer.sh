#!/usr/bin/env bash
# Trains the shipped enhancer: `recipes/enhancer.sh CORPUS SHARE OUT`, in a clone with the `train` extra
# and `transformers`. The room model's card says what CORPUS and SHARE hold. The model is OUT/enhancer.
# Run it again to resume.
set -euo pipefail
corpus=$1 share=$2 out=$3
repository=$(dirname "$0")/..

mkdir -p "$out/released"
git -C "$repository" archive 6296724:src/roomprint/models/enhancer | tar -x -C "$out/released"

python "$repository/scripts/room_manifests.py" "$corpus" "$share" "$out/manifests"
train() {
    local model=$1
    shift
    [ -e "$model" ] || roomprint train enhancer --responses "$corpus/rooms.csv" --noise "$corpus/noise.csv" \
        --speech "$out/manifests/speech.csv" --sounds "$out/manifests/sounds.csv" "$@" --resume -o "$model"
}
train "$out/first" --init "$out/released" --scale 1.7 --learning-rate 0.002 --seed 1
train "$out/enhancer" --init "$out/first" --scale 0.8 --batch-size 4 --learning-rate 0.0007 --seed 2 \
    --whisper openai/whisper-tiny
