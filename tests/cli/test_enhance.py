import json

import numpy as np
import pytest
import soundfile

import roomprint


@pytest.fixture(autouse=True)
def talk(spoken_in, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    samples = spoken_in(1.2)[0][:48_000]

    def write(*names):
        for name in names:
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            soundfile.write(name, samples, 16_000)

    return write


def tree(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and path.name != "manifest.jsonl")
    return sorted(path.relative_to(folder).as_posix() for path in files)


def test_a_file_and_standard_input_give_what_the_function_gives(cli, talk, tmp_path):
    talk("a.wav")
    assert cli("enhance", "a.wav", "-o", "b.wav").exit_code == 0
    assert cli("enhance", "-", "-o", "c.flac", input=(tmp_path / "a.wav").read_bytes()).exit_code == 0
    expected = roomprint.enhance("a.wav").samples
    assert np.std(expected - soundfile.read("a.wav")[0]) > 0.1 * np.std(expected)
    for name in ("b.wav", "c.flac"):
        assert soundfile.read(name)[0] == pytest.approx(expected, abs=1e-4)


def test_the_options_reach_the_function_and_each_row_says_how_much_was_done(cli, talk, tmp_path):
    talk("in/a.wav", "in/b.wav")
    result = cli("enhance", "in/a.wav", "-o", "a.wav", "--denoise", "--strength", 0.5)
    assert result.stderr == "Wrote a.wav at strength 0.5.\n"
    expected = roomprint.enhance("in/a.wav", denoise=True, strength=0.5).samples
    assert soundfile.read("a.wav")[0] == pytest.approx(expected, abs=1e-4)
    cli("enhance", "in", "-o", "out", "--strength", 0, "-j", 1)
    for row in map(json.loads, (tmp_path / "out/manifest.jsonl").read_text().splitlines()):
        assert (row["strength"], "strength is 0" in row["message"]) == (0, True)
    assert cli("enhance", "in", "-o", "out", "--denoise", "--resume").exit_code == 2


def test_a_folder_is_mirrored_and_a_bad_file_stops_nothing(cli, talk, tmp_path):
    talk("in/a.flac", "in/a.wav", "in/deep/er/take.1.flac", "in/deep/é: =x.wav")
    (tmp_path / "in/bad.mp3").write_text("no audio")
    result = cli("enhance", "in", "-o", "out", "-j", 2)
    assert result.exit_code == 1
    assert "bad.mp3" in result.stderr
    assert tree(tmp_path / "out") == ["a.flac.wav", "a.wav", "deep/er/take.1.wav", "deep/é: =x.wav"]


def test_several_folders_keep_their_names(cli, talk, tmp_path):
    talk("one/a.wav", "two/a.wav", "b.flac")
    assert cli("enhance", "one", "two", "b.flac", "-o", "out").exit_code == 0
    assert tree(tmp_path / "out") == ["b.wav", "one/a.wav", "two/a.wav"]


def test_a_manifest_never_writes_outside_the_folder(cli, talk, tmp_path):
    talk("a.wav", "lists/b.flac")
    rows = ["path,id,offset_s", "../a.wav,,", "b.flac,,1", "b.flac,../../up,", f"b.flac,{tmp_path}/top,"]
    (tmp_path / "lists/m.csv").write_text("\n".join(rows))
    assert cli("enhance", "lists/m.csv", "-o", "out").exit_code == 0
    assert set(tree(tmp_path / "out")) == {"a.wav", "b-1.000s.wav", "up.wav", f"{tmp_path}/top.wav"[1:]}
    assert soundfile.info("out/b-1.000s.wav").duration == 2


def test_an_existing_output_refuses_the_job_unless_it_is_resumed_or_overwritten(cli, talk, tmp_path):
    talk("in/a.wav", "in/b.wav")
    (tmp_path / "out").mkdir()
    (tmp_path / "out/b.wav").write_text("mine")
    assert cli("enhance", "in", "-o", "out").exit_code == 2
    assert tree(tmp_path / "out") == ["b.wav"]
    assert cli("enhance", "in", "-o", "out", "--resume").exit_code == 1
    assert (soundfile.info("out/a.wav").duration, (tmp_path / "out/b.wav").read_text()) == (3, "mine")
    assert cli("enhance", "in", "-o", "out", "--overwrite").exit_code == 0
    assert soundfile.info("out/b.wav").duration == 3


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("in/a.wav -o in/a.wav --overwrite", "also an input"),
        ("in -o in --overwrite", "also an input"),
        ("in -o in/sub --overwrite", "also an input"),
        ("in -o in/sub --overwrite --shard 0/2", "also an input"),
        ("in/a.wav in/sub/a.wav -o out", "both be written"),
        ("in -o in/a.wav", "need a folder"),
        ("in -o out --strength 2", "from 0 to 1"),
        ("in -o out --strength much", "--strength"),
        ("in/a.wav -o out.mp3", ".wav or .flac"),
        ("- in/a.wav -o out", "only input"),
    ],
)
def test_wrong_usage_changes_nothing(cli, talk, tmp_path, arguments, cause):
    talk("in/a.wav", "in/sub/a.wav")
    before = {name: (tmp_path / name).read_bytes() for name in tree(tmp_path)}
    result = cli("enhance", *arguments.split())
    assert (result.exit_code, cause in result.stderr) == (2, True)
    assert {name: (tmp_path / name).read_bytes() for name in tree(tmp_path)} == before


def test_a_stretch_of_one_channel(cli, spoken_in):
    soundfile.write("a.wav", np.outer(spoken_in(1.2)[0][:64_000], [0, 1]), 16_000)
    cli("enhance", "a.wav", "-o", "b.wav", "--channel", 1, "--start", 1, "--duration", 2)
    cli("enhance", "a.wav", "-o", "c.wav", "--channel", "all")
    assert soundfile.read("b.wav")[0].shape == (32_000,)
    assert soundfile.read("b.wav")[0].any()
    assert soundfile.read("c.wav")[0].shape == (64_000, 2)


def test_a_job_resumes_when_its_output_lies_inside_its_input(cli, talk, tmp_path):
    talk("in/a.wav", "in/b.wav")
    assert cli("enhance", "in", "-o", "in/out", "-j", 1).exit_code == 0
    (tmp_path / "in/out/b.wav").unlink()
    assert cli("enhance", "in", "-o", "in/out", "-j", 1, "--resume").exit_code == 0
    assert tree(tmp_path / "in/out") == ["a.wav", "b.wav"]


@pytest.mark.parametrize(("source", "out"), [("in/a.wav", "-"), ("in", "all.wav")])
def test_a_name_that_is_not_meant_as_a_folder_never_becomes_one(cli, talk, tmp_path, source, out):
    talk("in/a.wav")
    assert cli("enhance", source, "-o", out).exit_code == 2
    assert not (tmp_path / out).exists()


def test_the_manifest_holds_both_the_inputs_status_and_the_jobs(cli, talk, tmp_path):
    talk("a.wav")
    (tmp_path / "m.csv").write_text("path,id,status\na.wav,u,checked\n")
    cli("enhance", "m.csv", "-o", "out", "--jobs", 1)
    row = json.loads((tmp_path / "out/manifest.jsonl").read_text())
    assert (row["status"], row["roomprint_status"], "roomprint_id" in row) == ("checked", "ok", False)
