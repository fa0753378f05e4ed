"""The examples in the README and the docs. docs/contributing.md states the conventions."""

import re
import runpy
import shlex
from pathlib import Path

import av
import click
import pytest

from roomprint.audio import resample, write_audio
from roomprint.cli.main import cli
from roomprint.simulation.example import example_recording

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
PYTHON_BLOCK = re.compile(r"(<!-- not run: .+ -->\n+)?^```python\n((?:.*\n)*?)```", re.MULTILINE)
SHELL_BLOCK = re.compile(r"^```(?:sh|bash|console)\n((?:.*\n)*?)```", re.MULTILINE)
AUDIO_NAME = re.compile(r'(?<!output=)"([\w/-]+\.(?:wav|flac|m4a|mp3|opus))"')
IMPULSE_NAME = re.compile("response|clap|pop|balloon")
CODECS = {".m4a": "aac", ".mp3": "libmp3lame", ".opus": "libopus"}


def python_examples(page):
    return "\n".join(code for skipped, code in PYTHON_BLOCK.findall(page.read_text("utf-8")) if not skipped)


def command_lines(page):
    for block in SHELL_BLOCK.findall(page.read_text("utf-8")):
        yield from re.findall(
            r"(?:^|\$ |\| |/)roomprint ([^|>\n]*)", block.replace("\\\n", " "), re.MULTILINE
        )


def write_example(path, seed):
    recording, response = example_recording(seed, t60_s=0.4 + 0.15 * (seed % 5))
    samples = response if IMPULSE_NAME.search(path.stem) else recording
    if path.suffix not in CODECS:
        write_audio(path, samples, rate_hz=16_000, overwrite=True)
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(str(path), "w") as container:
        stream = container.add_stream(CODECS[path.suffix], rate=48_000, layout="mono")
        frame = av.AudioFrame.from_ndarray(
            resample(samples, 16_000, 48_000)[None], format="flt", layout="mono"
        )
        frame.sample_rate, frame.pts = 48_000, 0
        container.mux(stream.encode(frame) + stream.encode(None))


@pytest.mark.parametrize("page", list(filter(python_examples, PAGES)), ids=lambda page: page.name)
def test_python_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    code = python_examples(page)
    clips = [f"clips/{number}.flac" for number in range(4)]
    for seed, name in enumerate(dict.fromkeys(clips + AUDIO_NAME.findall(code))):
        write_example(Path(name), seed)
    rows = [f"{clip},clip-{number},{0.4 + 0.15 * number:.2f}" for number, clip in enumerate(clips)]
    for name in ("clips.csv", "truth.csv"):
        Path(name).write_text("\n".join(["path,id,t60_mid_s", *rows]))
    Path("example.py").write_text(code, "utf-8")
    runpy.run_path("example.py", run_name="__main__")


@pytest.mark.parametrize(
    "page", [page for page in PAGES if any(command_lines(page))], ids=lambda page: page.name
)
def test_commands_and_their_options_exist(page):
    for line in command_lines(page):
        command, words = cli, shlex.split(line, comments=True)
        while isinstance(command, click.Group) and not words[0].startswith("-"):
            command = command.get_command(click.Context(command), words.pop(0))
            assert command, line
        known = {
            "--help",
            *(name for option in command.params for name in option.opts + option.secondary_opts),
        }
        assert {word.partition("=")[0] for word in words if re.match("--?[a-z]", word)} <= known, line


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
