"""Whole jobs, run as users run them. `measure` stands for every command over many inputs."""

import contextlib
import csv
import json
import os
import pty
import resource
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import psutil
import pyarrow.parquet as pq
import pytest
import soundfile
from click.testing import CliRunner

from roomprint.cli.main import cli

COMMAND = [sys.executable, "-m", "roomprint", "measure"]
T60S_S = (0.2, 0.3, 0.4)
ROWS = 80


@pytest.fixture(scope="module")
def inputs(tmp_path_factory, decaying_noise):
    folder = tmp_path_factory.mktemp("inputs")
    (folder / "rooms").mkdir()
    for number, t60_s in enumerate(T60S_S):
        soundfile.write(
            folder / f"rooms/{number}.wav",
            decaying_noise(t60_s, 0.5),
            16_000,
            "FLOAT",
        )
    lines = [
        f"rooms/{'gone' if number == 2 else number % 3}.wav,{number},s{number}" for number in range(ROWS)
    ]
    shutil.copy(folder / "rooms/0.wav", folder / "gate.wav")
    lines[51] = "gate.wav,51,s51"
    (folder / "job.csv").write_text("\n".join(["path,id,speaker", *lines]))
    return folder


@pytest.fixture(autouse=True)
def here(inputs, tmp_path, monkeypatch):
    shutil.copytree(inputs, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def expected(inputs):
    with contextlib.chdir(inputs):
        return run("job.csv", "--format", "jsonl", "--jobs", "1").stdout


def run(*arguments, **options):
    return CliRunner().invoke(cli, ["measure", *arguments], catch_exceptions=False, **options)


def parsed(text):
    return [json.loads(line) for line in text.splitlines()]


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


@contextlib.contextmanager
def started(output, *arguments):
    """A job that has written some rows, and is held halfway by a named pipe until the block ends."""
    gate = Path("gate.wav")
    gate.rename("held.wav")
    os.mkfifo(gate)
    command = [*COMMAND, "job.csv", "-o", output, *arguments]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, start_new_session=True) as job:
        try:
            partial = Path(f"{output}.partial")
            wait_until(lambda: partial.exists() and partial.read_bytes().count(b"\n") > 5)
            yield job
        finally:
            pipe = os.open(gate, os.O_RDWR)
            Path("held.wav").replace(gate)
            os.write(pipe, gate.read_bytes())
            os.close(pipe)
        job.wait(timeout=120)


def test_a_bad_file_is_a_row_and_the_exit_status_is_one(expected):
    result = run("job.csv", "--format", "jsonl", "--jobs", "3")
    rows = parsed(result.stdout)
    assert (result.exit_code, result.stdout) == (1, expected)
    assert [row["id"] for row in rows] == list(map(str, range(ROWS)))
    assert [row["t60_mid_s"] for row in rows[3:6]] == pytest.approx(T60S_S, rel=0.15)
    assert rows[2].keys() == rows[0].keys()
    assert (rows[2]["status"], rows[2]["t60_s"]) == ("error", [None] * 7)
    assert "rooms/gone.wav: no such file" in result.stderr
    assert f"{ROWS - 1} ok, 1 error" in result.stderr


def test_the_extension_chooses_the_format():
    for name in ("a.jsonl", "a.csv", "a.parquet", "a.txt"):
        result = run("rooms", "--bands", "third", "-o", f"out/{name}")
        assert (result.exit_code, result.stdout) == (0, "")
    rows = parsed(Path("out/a.jsonl").read_text())
    band = rows[0]["bands_hz"].index(630)
    assert pq.read_table("out/a.parquet").to_pylist() == rows
    table = csv.DictReader(Path("out/a.csv").read_text().splitlines())
    assert [float(row["c50_db_630"]) for row in table] == [row["c50_db"][band] for row in rows]
    assert f"{rows[0]['sti']:.2f}" in Path("out/a.txt").read_text()
    assert len(list(Path("out").iterdir())) == 4


def test_shards_share_out_the_rows(expected):
    result = run("job.csv", "--format", "jsonl", "--shard", "7/40", "--keep", "speaker")
    assert parsed(result.stdout) == [row | {"speaker": f"s{row['id']}"} for row in parsed(expected)[7::40]]


def test_standard_input_is_an_input(expected):
    result = run("-", "rooms/1.wav", "--format", "jsonl", input=Path("rooms/0.wav").read_bytes())
    assert parsed(result.stdout)[0] == parsed(expected)[0] | {"id": None, "path": "-"}
    assert "-: the file is empty" in run("-", input=b"").stderr


def test_a_stretch_counts_from_the_manifests_offset():
    response, _ = soundfile.read("rooms/1.wav")
    soundfile.write("late.wav", np.r_[response, np.zeros(40_000), response], 16_000, "FLOAT")
    Path("late.csv").write_text("path,offset_s,duration_s\nlate.wav,2,1.5\nlate.wav,0,0.5")
    late, short = parsed(run("late.csv", "--start", "0.9", "--format", "jsonl").stdout)
    assert late["offset_s"] == pytest.approx(3, abs=0.002)
    assert short["message"] == "late.csv, line 3: the row's stretch ends before 0.9 s"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("rooms -o job.csv", "exists"),
        ("job.csv -o ./job.csv --overwrite", "also an input"),
        ("rooms -o rooms/1.wav --format csv --overwrite", "also an input"),
        ("job.csv -o rooms --format csv --overwrite", "plain file"),
        ("rooms -o out.xlsx", "--format"),
        ("rooms --format parquet", "needs a file"),
        ("rooms --resume", "-o FILE"),
        ("rooms --shard 2/2", "0 to N-1"),
        ("rooms --channel left", "counted from 0"),
        ("rooms --start -1", "0 or more"),
        ("rooms --duration nan", "more than 0"),
        ("job.csv --keep talker", "no manifest"),
        ("- -", "only once"),
        ("rooms --scheduler nonsense://", "looks like tcp://"),
    ],
)
def test_wrong_usage_is_refused_and_nothing_is_lost(inputs, arguments, cause):
    result = run(*arguments.split())
    assert result.exit_code == 2
    assert cause in result.stderr
    for name in ("job.csv", "rooms/1.wav"):
        assert Path(name).read_bytes() == (inputs / name).read_bytes()


@pytest.mark.parametrize(
    ("stop", "output"),
    [(signal.SIGINT, "out.jsonl"), (signal.SIGKILL, "out.jsonl"), (signal.SIGTERM, "out.parquet")],
)
def test_resume_finishes_a_stopped_job(expected, stop, output):
    with started(output, "--jobs", "2") as job:
        workers = psutil.Process(job.pid).children()
        (os.killpg if stop == signal.SIGINT else os.kill)(job.pid, stop)
        # The workers hold the pipe too, so this ends only if they do.
        said = job.communicate(timeout=60)[1]
    assert len(workers) == 2
    assert "Traceback" not in said
    assert stop == signal.SIGKILL or (job.returncode, "--resume" in said) == (130, True)
    assert not Path(output).exists()
    assert "--resume" in run("job.csv", "-o", output).stderr

    result = run("job.csv", "-o", output, "--resume")
    assert (result.exit_code, "resumed" in result.stderr) == (1, True)
    rows = pq.read_table(output).to_pylist() if "parquet" in output else parsed(Path(output).read_text())
    assert rows == parsed(expected)
    assert list(Path().glob("*.partial")) == []


def test_resume_finishes_after_a_full_disk():
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (5000, 5000))

    command = [*COMMAND, "job.csv", "--shard", "0/4", "-o", "out.csv"]
    job = subprocess.run(command, preexec_fn=limit, capture_output=True, text=True)
    assert (job.returncode, "Traceback" in job.stderr) == (1, False)
    assert "out.csv: cannot be written" in job.stderr
    assert run(*command[4:], "--resume").exit_code == 0
    assert Path("out.csv").read_bytes() == run("job.csv", "--shard", "0/4", "--format", "csv").stdout_bytes


def test_resume_refuses_another_job_and_survives_lost_rows(expected):
    with started("out.jsonl") as job:
        job.terminate()
    partial = Path("out.jsonl.partial")
    rows, manifest = partial.read_bytes(), Path("job.csv").read_text()
    resume = ["-o", "out.jsonl", "--resume"]
    assert "other options" in run("job.csv", *resume, "--bands", "third").stderr
    assert "other inputs" in run("rooms", *resume).stderr
    Path("job.csv").write_text(manifest.replace("rooms/1.wav", "rooms/0.wav"))
    assert "inputs have changed" in run("job.csv", *resume).stderr
    assert partial.read_bytes() == rows

    Path("job.csv").write_text(manifest)
    partial.write_bytes(rows[:-100])
    run("job.csv", *resume)
    assert Path("out.jsonl").read_text() == expected


def test_two_jobs_cannot_write_one_output():
    with started("out.jsonl") as job:
        result = run("job.csv", "-o", "out.jsonl", "--overwrite")
        job.kill()
    assert (result.exit_code, "another job" in result.stderr) == (2, True)


def test_a_closed_pipe_ends_the_job_quietly():
    with subprocess.Popen(
        [*COMMAND, "rooms", "job.csv"], stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as job:
        job.stdout.readline()
        job.stdout.close()
        assert b"Traceback" not in job.stderr.read()


def test_a_terminal_shows_a_progress_bar():
    screen, terminal = pty.openpty()
    code = "from roomprint.cli import main, progress; progress.REFRESH_S = 0; main.main()"
    command = [sys.executable, "-c", code, "measure", "job.csv", "--shard", "0/8", "-o", "out.csv"]
    shown = b""
    with (
        subprocess.Popen(command, stderr=terminal, env=os.environ | {"TERM": "xterm"}),
        contextlib.suppress(OSError),
    ):
        os.close(terminal)
        while data := os.read(screen, 4096):
            shown += data
    os.close(screen)
    assert b"5/10" in shown


def test_a_cluster_that_loses_a_worker_gives_the_same_rows(expected, inputs):
    from distributed import Client, Scheduler, SpecCluster

    options = {"host": "127.0.0.1", "port": 0, "dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with SpecCluster(scheduler={"cls": Scheduler, "options": options}) as cluster, Client(cluster) as client:
        address = cluster.scheduler_address
        command = [sys.executable, "-m", "dask", "worker", address, "--host", "127.0.0.1", "--nthreads", "1"]
        command += ["--no-nanny", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        workers = [subprocess.Popen(command, cwd=inputs.parent, stderr=subprocess.DEVNULL) for _ in range(2)]
        try:
            client.wait_for_workers(2, timeout=120)
            with started("out.jsonl", "--scheduler", address):
                workers[0].kill()
            assert len(client.nthreads()) == 1
        finally:
            for worker in workers:
                worker.kill()
                worker.wait()
    assert Path("out.jsonl").read_text() == expected
