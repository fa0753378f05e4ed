import json
import math

import pytest
from click.testing import CliRunner

import roomprint
from roomprint.audio import write_audio
from roomprint.cli.main import cli
from roomprint.simulation.example import example_recording

# How far each clip's truth is put from its estimate.
SHIFTS_S = (0.001, -0.001, 9)


@pytest.fixture(scope="module")
def truth(tmp_path_factory):
    folder = tmp_path_factory.mktemp("truth")
    lines = ["Path;room;T60_s_500;t60_s_1000;sti", "gone.wav;x;0,5;;"]
    for number, shift_s in enumerate(SHIFTS_S):
        write_audio(
            folder / f"{number}.wav", example_recording(number, 0.4 + 0.4 * number)[0], rate_hz=16_000
        )
        row = roomprint.analyze(folder / f"{number}.wav")
        lines.append(
            f"{number}.wav;r{number};{row.t60_s[2] + shift_s};{row.t60_s[3]};{row.sti}".replace(
                ".", ","
            ).replace(",wav", ".wav")
        )
    (folder / "truth.csv").write_text("\n".join(lines))
    return folder / "truth.csv"


def test_scores_have_their_known_values(truth):
    evaluation = roomprint.evaluate(truth)
    scores = {(score.name, score.band_hz): score for score in evaluation.scores}
    assert list(scores) == [
        ("t60_s", 500),
        ("t60_s", 1000),
        ("t60_s", None),
        ("t60_mid_s", None),
        ("sti", None),
    ]
    band = scores["t60_s", 500]
    assert (band.count, band.missing, band.coverage) == (4, 1, 0.5)
    assert (band.error, band.bias) == pytest.approx((3, -3), abs=0.001)
    assert band.error_low < band.error < band.error_high
    assert (scores["t60_s", 1000].error, scores["t60_s", 1000].pearson) == (0, 1)
    assert (scores["t60_s", None].count, scores["t60_mid_s", None].count) == (7, 3)
    assert math.isclose(scores["t60_mid_s", None].error, 1.5, abs_tol=0.002)
    assert (scores["sti", None].error, scores["sti", None].coverage) == (0, None)
    assert (evaluation.statuses, evaluation.errors) == (
        {"error": 1, "ok": 3},
        [f"{truth.parent}/gone.wav: no such file"],
    )


def test_the_command_prints_the_same_and_fails_for_an_unread_file(truth):
    result = CliRunner().invoke(cli, ["evaluate", str(truth), "--format", "jsonl", "--jobs", "2"])
    assert result.exit_code == 1
    assert list(map(json.loads, result.stdout.splitlines())) == roomprint.evaluate(truth).to_dict()["scores"]
    table = CliRunner().invoke(cli, ["evaluate", str(truth)]).stdout
    assert table.splitlines()[1].split()[:5] == ["t60_s", "500", "4", "1", "3.001"]


def test_an_unread_clips_words_are_errors(truth):
    heard = roomprint.recognize(truth.parent / "0.wav", mask="none").text
    words = truth.with_name("words.csv")
    words.write_text(f"path,text\n0.wav,{heard.upper()} banana!\ngone.wav,one two")
    (score,) = roomprint.evaluate(words, mask="none").scores
    assert (score.name, score.count, score.missing) == ("text", 2, 1)
    assert score.error == pytest.approx(3 / (len(heard.split()) + 3), abs=1e-4)


@pytest.mark.parametrize(
    ("text", "cause"),
    [("path,rt\na.wav,1", "no truth columns"), ("path,sti\na.wav,high", "line 2: sti must be")],
)
def test_a_useless_truth_file_is_refused(tmp_path, text, cause):
    (tmp_path / "truth.csv").write_text(text)
    with pytest.raises(roomprint.RoomprintError, match=cause):
        roomprint.evaluate(tmp_path / "truth.csv")


def test_an_impossible_truth_is_refused(tmp_path):
    (tmp_path / "truth.csv").write_text("path,t60_mid_s\na.wav,0.5\nb.wav,650\n")
    with pytest.raises(roomprint.RoomprintError, match="3: t60_mid_s must lie between"):
        roomprint.evaluate(tmp_path / "truth.csv")
