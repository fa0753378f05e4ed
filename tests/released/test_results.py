"""Rows, embeddings and heads that release 0.1.0 wrote with its shipped model, beside today's."""

import csv
import json
from pathlib import Path

import numpy as np
import pyarrow.parquet
import pytest

import roomprint
from roomprint.api.models import model_of
from roomprint.estimation.heads import Head

pytestmark = pytest.mark.usefixtures("answers")

HEADS = ["t60.head.json", "size.head.json"]
INPUTS = {
    "analyze": ["small.ogg", "hall.ogg", "--embedding", "--head", HEADS[0], "--head", HEADS[1]],
    "measure": ["rooms"],
    "recognize": ["digits.opus"],
}


def stored(command):
    return list(map(json.loads, Path(f"{command}.jsonl").read_text().splitlines()))


def columns(path):
    """Each column's name, with its type where the format has types."""
    if path.suffix == ".parquet":
        schema = pyarrow.parquet.read_schema(path)
        leaves = pyarrow.parquet.ParquetFile(path).schema
        types = {(leaf.path, leaf.physical_type, str(leaf.logical_type)) for leaf in leaves}
        return types | {schema.metadata[b"roomprint.schema_version"]}
    first = path.read_text().splitlines()[0]
    return set(next(csv.reader([first])) if path.suffix == ".csv" else json.loads(first))


@pytest.mark.parametrize("suffix", ["jsonl", "csv", "parquet"])
@pytest.mark.parametrize("command", INPUTS)
def test_results_keep_their_columns_and_serve_as_a_manifest(cli, tmp_path, command, suffix):
    old, new = Path(f"{command}.{suffix}"), tmp_path / f"new.{suffix}"
    options = [word for word in INPUTS[command] if command == "analyze"][2:]
    assert cli(command, old, *options, "-j", 1, "-o", new).exit_code == 0
    assert columns(old) <= columns(new)


@pytest.mark.parametrize(
    ("command", "row_type"),
    [
        ("analyze", roomprint.Analysis),
        ("measure", roomprint.Measurement),
        ("recognize", roomprint.Transcript),
    ],
)
def test_a_stored_row_is_rebuilt_whole(command, row_type):
    for row in stored(command):
        assert row.items() <= row_type(**row).to_dict().items()


def test_recognition_and_measurement_give_what_they_gave():
    assert roomprint.recognize("digits.opus").text == stored("recognize")[0]["text"]
    for old in stored("measure"):
        [new] = roomprint.measure(old["path"])
        assert new.t60_mid_s == pytest.approx(old["t60_mid_s"], rel=0.05)


def test_a_head_gives_a_stored_embedding_the_value_that_it_gave():
    for row in stored("analyze"):
        values = {
            head.name: head.apply(model_of("room", None), row["embedding"]) for head in map(Head.load, HEADS)
        }
        assert values["size"] == row["heads"]["size"]
        assert values["t60"] == pytest.approx(row["heads"]["t60"], rel=2e-5)  # its last digit


def test_heads_work_on_the_shipped_models_embeddings():
    for old in stored("analyze"):
        heads = roomprint.analyze(old["path"], heads=HEADS).heads
        assert heads["size"] == old["heads"]["size"]
        assert heads["t60"] == pytest.approx(old["heads"]["t60"], rel=0.3)


def test_a_stored_embedding_is_compared_with_new_recordings():
    small, hall = (roomprint.Analysis(**row) for row in stored("analyze"))
    for row, other in (small, hall), (hall, small):
        same, different = roomprint.compare(row, row.path), roomprint.compare(row, other.path)
        assert (same.probability > 0.5, different.probability < 0.05) == (True, True)
        assert same.distance < 0.5 * different.distance


def test_a_stored_embedding_gives_its_rooms_response(dry_speech):
    for row in (roomprint.Analysis(**row) for row in stored("analyze")):
        sound = roomprint.response(row)
        [measured] = roomprint.measure(sound.samples, sample_rate=sound.rate_hz)
        assert measured.t60_mid_s == pytest.approx(row.t60_mid_s, rel=0.15)
    matched = roomprint.match(dry_speech[:128_000], like=row, sample_rate=16_000)
    assert np.log(
        roomprint.analyze(matched.samples, sample_rate=16_000).t60_mid_s / row.t60_mid_s
    ) == pytest.approx(0, abs=0.35)
