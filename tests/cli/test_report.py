import base64
import json
import re

import numpy as np
import pytest
import soundfile

import roomprint


@pytest.fixture
def talk(tmp_path, spoken_in):
    path = tmp_path / "<script>talk.wav"
    soundfile.write(path, np.tile(spoken_in()[0], 2), 16_000)
    return path


@pytest.fixture
def clap(tmp_path, decaying_noise):
    path = tmp_path / "clap.wav"
    soundfile.write(path, np.stack([decaying_noise(0.4), decaying_noise(0.8)]).T, 16_000)
    return path


def headline_figures(path):
    return re.findall(r'class="figure">(\S+)', path.read_text(encoding="utf-8"))


@pytest.mark.parametrize("options", [[], ["--timeline"], ["--start", "3"]])
def test_a_recording_s_report_is_whole_and_leaves_the_rows_alone(cli, talk, tmp_path, options):
    arguments = ["analyze", talk, "--format", "jsonl", *options]
    assert cli(*arguments, "--report", tmp_path / "page.html").stdout == cli(*arguments).stdout
    page = (tmp_path / "page.html").read_text(encoding="utf-8")
    row = roomprint.analyze(talk, start_s=3 if "--start" in options else 0)
    assert headline_figures(tmp_path / "page.html")[:2] == [f"{row.t60_mid_s:.2f}", f"{row.c50_mid_db:.1f}"]
    assert f"{row.t60_low_s[0]:.2f} to {row.t60_high_s[0]:.2f}" in page
    assert "Timeline" in page and "does not certify" in page
    assert "<script" not in page and "&lt;script&gt;talk.wav" in page
    [link] = re.findall(r'(?:src|href)="([^"]*)"', page)
    [measured] = roomprint.measure(base64.b64decode(link.removeprefix("data:audio/wav;base64,")))
    assert measured.t60_mid_s == pytest.approx(row.t60_mid_s, rel=0.15)


@pytest.mark.parametrize(("bands", "curves"), [("octave", 14), ("third", 40)])
def test_a_measurement_s_report_has_every_decay_curve(cli, clap, tmp_path, bands, curves):
    page = tmp_path / "page.html"
    result = cli(
        "measure", "-", "--bands", bands, "--format", "jsonl", "--report", page, input=clap.read_bytes()
    )
    rows = [json.loads(line) for line in result.stdout.splitlines()]
    assert headline_figures(page)[::4] == [f"{row['t60_mid_s']:.2f}" for row in rows]
    assert page.read_text(encoding="utf-8").count('class="curve ') == curves


def test_many_inputs_get_a_summary_even_if_one_fails(cli, clap, tmp_path):
    page = tmp_path / "page.html"
    assert cli("measure", clap, tmp_path / "absent.wav", "-j", 1, "--report", page).exit_code == 1
    assert "2 of 3 rows" in page.read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("name", "words"), [("clap.wav", "roomprint measure"), ("absent.wav", "o such file")]
)
def test_a_report_without_figures_says_why(cli, clap, tmp_path, name, words):
    cli("analyze", tmp_path / name, "--report", tmp_path / "page.html")
    assert words in (tmp_path / "page.html").read_text(encoding="utf-8")
    assert headline_figures(tmp_path / "page.html") == []


def test_a_report_destroys_nothing(cli, clap, tmp_path):
    page, before = tmp_path / "page.html", clap.read_bytes()
    page.write_text("mine")
    for options in (
        ["--report", page],
        ["--report", clap, "--overwrite"],
        ["--report", page, "-o", page, "--format", "csv", "--overwrite"],
        ["--report", tmp_path / "new.html", "-o", tmp_path / "rows.csv", "--resume"],
    ):
        assert cli("measure", clap, *options).exit_code == 2
    assert (page.read_text(), clap.read_bytes()) == ("mine", before)
    assert cli("measure", clap, "--report", page, "--overwrite").exit_code == 0
    assert page.read_text(encoding="utf-8").startswith("<!doctype html>")
