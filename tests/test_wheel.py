import json
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from roomprint.audio import write_audio
from roomprint.cli.main import EXTRAS
from roomprint.simulation.example import example_recording

ROOT = Path(__file__).parents[1]
# Runs the wheel's entry point as if no extra were installed.
LAUNCHER = f"""
import sys
from importlib.metadata import distribution

sys.modules.update(dict.fromkeys({[*EXTRAS, "distributed", "soundfile"]}))
main = distribution("roomprint").entry_points["roomprint"].load()
assert sys.modules["roomprint"].__file__.startswith(sys.path[1])
main()
"""


def test_the_wheel_runs_outside_the_checkout_without_torch(tmp_path):
    def roomprint(*arguments):
        command, environment = (
            [sys.executable, "-c", LAUNCHER, *arguments],
            os.environ | {"PYTHONPATH": str(site)},
        )
        return subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)

    site = tmp_path / "site"
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True
    )
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(site)
    recording, response = example_recording()
    write_audio(tmp_path / "talk.wav", recording, rate_hz=16_000)
    write_audio(tmp_path / "room.wav", response, rate_hz=16_000)

    estimated = json.loads(roomprint("analyze", "talk.wav", "--format", "jsonl").stdout)
    measured = json.loads(roomprint("measure", "room.wav", "--format", "jsonl").stdout)
    assert estimated["t60_mid_s"] == pytest.approx(measured["t60_mid_s"], rel=0.3)
    assert (site / "roomprint/py.typed").exists()
    refusal = roomprint("analyze", "talk.wav", "-o", "talk.parquet")
    assert (refusal.returncode, "roomprint[formats]" in refusal.stderr) == (2, True)
