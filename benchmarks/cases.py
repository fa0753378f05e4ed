"""The cases. Each is a function under `@case` that yields table lines: what, its result, and a remark."""

import functools
import warnings
from collections.abc import Callable, Iterator

import numpy as np

import roomprint
from benchmarks import recognition
from benchmarks.harness import command, once_s, time_s, watched
from benchmarks.material import CLIP_S, Material
from roomprint.audio import resample
from roomprint.rows import BANDS_HZ, RATE_HZ

Lines = Iterator[tuple[str, str, str]]
CASES: list[Callable[[Material], Lines]] = []


def case(function: Callable[[Material], Lines]) -> Callable[[Material], Lines]:
    CASES.append(function)
    return function


def speed(what: str, taken_s: float, audio_s: float) -> tuple[str, str, str]:
    return what, shown(taken_s), f"{audio_s / taken_s:,.0f} times real time"


def shown(taken_s: float) -> str:
    return f"{1000 * taken_s:.3g} ms" if taken_s < 0.1 else f"{taken_s:.3g} s"


@case
def long_array(material: Material) -> Lines:
    long = material.speech(600)
    yield speed(
        "`analyze`, a 10 min array", time_s(lambda: roomprint.analyze(long, sample_rate=RATE_HZ)), 600
    )
    yield speed(
        "`timeline`, a 10 min array", time_s(lambda: roomprint.timeline(long, sample_rate=RATE_HZ)), 600
    )


@case
def measure_array(material: Material) -> Lines:
    import pyfar
    import pyrato

    response = np.pad(resample(material.response, RATE_HZ, 48_000), (0, 96_000))[:96_000].astype(float)
    response += 1e-4 * np.abs(response).max() * np.random.default_rng(0).normal(size=len(response))

    def peer() -> None:
        signal = pyfar.Signal(response, 48_000)
        bands = pyfar.dsp.filter.fractional_octave_bands(signal, 1, frequency_range=(125, 8000), order=4)
        for band, centre_hz in enumerate(BANDS_HZ):
            curve = pyrato.edc.energy_decay_curve_lundeby(bands[band], centre_hz)
            for kind in ("T20", "T30", "EDT"):
                pyrato.parameters.reverberation_time_linear_regression(curve, kind)
            for limit_ms in (50, 80):
                pyrato.parameters.clarity(curve, limit_ms)

    own_s = time_s(lambda: roomprint.measure(response, sample_rate=48_000))
    yield "`measure`, a 2 s response at 48 kHz, one core", shown(own_s), "with DRR and STI"
    with warnings.catch_warnings(action="ignore"):
        peer_s = time_s(peer)
    yield "`pyrato`, the same response and bands", shown(peer_s), f"{peer_s / own_s:.1f} times as long"


@case
def other_functions(material: Material) -> Lines:
    talk = material.speech(10)
    for name, count in (("compare", 2), ("response", 1), ("match", 2), ("recognize", 1)):
        call = functools.partial(getattr(roomprint, name), *[talk] * count, sample_rate=RATE_HZ)
        yield speed(f"`{name}`, 10 s arrays", time_s(call), 10)


@case
def recognize_array(material: Material) -> Lines:
    times_s, audio_s = recognition.timings_s()
    for name, taken_s in times_s.items():
        yield speed(f"{name}, ten digits in a hall, one core", taken_s, audio_s)


@case
def enhance_array(material: Material) -> Lines:
    from benchmarks.peers import deepfilternet, nara_wpe

    talk = material.speech(12)
    own_s = time_s(lambda: roomprint.enhance(talk, sample_rate=RATE_HZ))
    yield speed("`enhance`, a 12 s array, one core", own_s, 12)
    taken_s = time_s(lambda: roomprint.enhance(talk, sample_rate=RATE_HZ, denoise=True))
    yield speed("`enhance --denoise`, the same array", taken_s, 12)
    for name, peer in ("DeepFilterNet 3", deepfilternet), ("`nara_wpe`", nara_wpe):
        peer_s = time_s(lambda peer=peer: peer(talk))
        yield f"{name}, the same array", shown(peer_s), f"{peer_s / own_s:.1f} times as long"
    full_band = resample(talk, RATE_HZ, 48_000)
    taken_s = time_s(lambda: roomprint.enhance(full_band, sample_rate=48_000))
    yield speed("`enhance`, that speech at 48 kHz", taken_s, 12)


@case
def enhance_file(material: Material) -> Lines:
    for seconds in (material.scaled(3600) // 10, material.scaled(3600)):
        taken_s, peak_mb = watched("enhance", material.recording(seconds), *material.output(".wav"))
        what = f"`roomprint enhance`, a WAV file of {seconds / 60:.3g} min"
        yield what, shown(taken_s), f"peak memory {peak_mb:.0f} MB"


@case
def start_up(material: Material) -> Lines:
    talk, response = material.recording(10), material.file("response.wav", material.response)
    for name, *arguments in (
        ("analyze", talk),
        ("measure", response),
        ("recognize", recognition.DIGITS),
        ("enhance", talk, *material.output(".wav")),
        ("compare", talk, talk),
        ("response", talk, *material.output(".wav")),
        ("match", talk, "--like", talk, *material.output(".wav")),
    ):
        yield (
            f"`roomprint {name}`, one short file",
            shown(time_s(command(name, *arguments))),
            "from start to result",
        )


@case
def report(material: Material) -> Lines:
    talk, response = material.recording(30), material.file("response.wav", material.response)
    page = ("--report", material.folder / "page.html", "--overwrite")
    for name, path, what in (("analyze", talk, "a 30 s file"), ("measure", response, "one response")):
        taken_s = time_s(command(name, path, *page))
        yield f"`roomprint {name} --report`, {what}", shown(taken_s), "from start to result"


@case
def folders(material: Material) -> Lines:
    count = material.scaled(2000)
    clips, few = material.clips(count), material.clips(count // 10)
    many_s, few_s = (
        time_s(command("analyze", folder, *material.output(".jsonl"))) for folder in (clips, few)
    )
    yield (
        f"`roomprint analyze`, {count:,} FLAC clips of 4 s",
        shown(many_s),
        f"{count / many_s:,.0f} clips a second",
    )
    yield (
        "A tenth of those clips",
        shown(few_s),
        f"ten times the files take {many_s / few_s:.1f} times as long",
    )
    taken_s = once_s(lambda: list(roomprint.analyze_many(clips)))
    yield (
        "`analyze_many`, all those clips, one core",
        shown(taken_s),
        f"{count / taken_s:,.0f} clips a second",
    )

    truth = material.folder / "truth.csv"
    truth.write_text(
        "path,t60_mid_s\n"
        + "".join(f"{path},{0.5 + number % 5 / 10}\n" for number, path in enumerate(clips.iterdir()))
    )
    taken_s = once_s(command("evaluate", truth))
    yield "`roomprint evaluate`, those clips", shown(taken_s), f"{count / taken_s:,.0f} clips a second"

    taken_s = once_s(command("fit", truth, "--target", "t60_mid_s", *material.output(".json")))
    yield "`roomprint fit`, those clips", shown(taken_s), f"{count / taken_s:,.0f} clips a second"
    taken_s = once_s(command("recognize", few, *material.output(".jsonl")))
    yield speed(f"`roomprint recognize`, {count // 10:,} of those clips", taken_s, count // 10 * CLIP_S)

    responses = material.copies(material.file("response.flac", material.response), count // 4)
    taken_s = once_s(command("measure", responses, *material.output(".jsonl")))
    yield (
        f"`roomprint measure`, {count // 4:,} responses",
        shown(taken_s),
        f"{count // 4 / taken_s:,.0f} a second",
    )


@case
def long_file(material: Material) -> Lines:
    seconds = material.scaled(36_000)
    tenth_s, tenth_mb = watched("analyze", material.recording(seconds // 10))
    yield (
        f"`roomprint analyze`, a WAV file of {seconds / 36_000:.3g} h",
        shown(tenth_s),
        f"peak memory {tenth_mb:.0f} MB",
    )
    taken_s, peak_mb = watched("analyze", material.recording(seconds))
    note = f"peak memory {peak_mb:.0f} MB; ten times the audio takes {taken_s / tenth_s:.1f} times as long"
    yield f"The same, {seconds / 3600:.3g} h", shown(taken_s), note


@case
def long_manifest(material: Material) -> Lines:
    """Most rows name a missing file, so that this takes a minute and not half an hour."""
    count, clip = material.scaled(1_000_000), material.file("clip.flac", material.speech(CLIP_S))
    manifest = material.folder / "manifest.csv"
    with manifest.open("w") as file:
        file.write("id,path\n")
        file.writelines(f"{row},{f'{row}.flac' if row % 1000 else clip.name}\n" for row in range(count))
    taken_s, peak_mb = watched("analyze", manifest, *material.output(".jsonl"), status=1)
    what = f"`roomprint analyze`, a manifest of {count:,} rows, of which one in 1,000 exists"
    yield (
        what,
        shown(taken_s),
        f"peak memory {peak_mb:.0f} MB with the workers; {count / taken_s:,.0f} rows a second",
    )


@case
def page(material: Material) -> Lines:
    from starlette.testclient import TestClient

    from roomprint.web.app import create_app
    from roomprint.web.guard import HOST, NAME_HEADER

    client, upload = TestClient(create_app([]), f"http://{HOST}"), material.recording(30).read_bytes()
    taken_s = time_s(
        lambda: client.post("/report", content=upload, headers={NAME_HEADER: "a.wav"}).raise_for_status()
    )
    yield "The page of `serve`, a 30 s upload", shown(taken_s), "from upload to report"
