"""The report on one recording."""

import base64
from collections.abc import Sequence
from dataclasses import dataclass, replace

from roomprint.acoustics.measurement import MeasuredDecay, Measurement
from roomprint.arrays import FloatArray
from roomprint.audio.riff import float_wav
from roomprint.estimation.result import Analysis
from roomprint.estimation.spectrogram import Grid
from roomprint.report import plots
from roomprint.report.markup import Content, Markup, card, joined, table, tag
from roomprint.report.words import BAND_FIGURES, clock, for_speech, number, rating, span
from roomprint.rows import Row

MOST_DETAILED = 6
MOST_LISTED = 500
HEADLINES = {
    "no_speech": "No speech to listen to.",
    "too_short": "Too short to tell.",
    "no_decay": "No decay to measure.",
    "error": "This input could not be read.",
}
T60_CAPTION = "How long sound takes to fall by 60 dB. Speech likes under 0.6 s."
C50_CAPTION = "The first 50 ms against all that follows. Speech is clear above 2 dB."


@dataclass(frozen=True)
class EstimatedResponse:
    samples: FloatArray
    rate_hz: int
    spectrogram_db: FloatArray
    grid: Grid


def estimated_room(row: Analysis, timeline: Sequence[Analysis], response: EstimatedResponse) -> Markup:
    """All that is known of the room in which someone spoke."""
    if row.status != "ok":
        return no_result(row)
    t60_interval, c50_interval = (row.t60_low_s, row.t60_high_s), (row.c50_low_db, row.c50_high_db)
    changes = sum("room_change" in stretch.flags for stretch in timeline)
    facts = [
        f"Estimated from {number(row.speech_s, 0, ' s')} of speech",
        f"{number(row.snr_db, 0, ' dB')} above the noise",
        f"broadband C50 {number(row.c50_broadband_db, 1, ' dB')}",
        *(f"{name}: {value}" for name, value in (row.heads or {}).items()),
    ]
    cards = [
        card(
            "Reverberation time",
            T60_CAPTION,
            plots.band_plot(plots.T60, row.bands_hz, row.t60_s, t60_interval),
        ),
        card("Clarity", C50_CAPTION, plots.band_plot(plots.C50, row.bands_hz, row.c50_db, c50_interval)),
        _response_card(response, "narrowband" in row.flags),
        _timeline_card(timeline, changes) if len(timeline) > 1 else None,
        card(
            "Figures",
            "An interval is meant to hold the truth nine times in ten.",
            _estimates(row),
            wide=True,
        ),
    ]
    warning = (
        "The room changes in this recording, so these figures mix rooms: see the timeline."
        if changes
        else None
    )
    intervals = (
        f"90 % interval {span(row.t60_mid_low_s, row.t60_mid_high_s)}",
        f"90 % interval {span(row.c50_mid_low_db, row.c50_mid_high_db, 1)}",
    )
    return tag("article", _verdict(row, facts, warning), _tiles(row, *intervals), tag("div.cards", cards))


def measured_room(decays: Sequence[MeasuredDecay], name: str) -> Markup:
    """Every impulse of one input in a table, and the first few in full."""
    decays = [replace(decay, row=replace(decay.row, path=name)) for decay in decays]
    rows = [decay.row for decay in decays]
    found = [decay for decay in decays if decay.row.status == "ok"]
    if not found:
        return no_result(rows[0])
    parts = [_measured(decay) for decay in found[:MOST_DETAILED]]
    if len(rows) > 1:
        shown = "all" if len(found) <= MOST_DETAILED else f"the first {MOST_DETAILED}"
        caption = f"Impulses found: {len(found):,}. This page shows {shown} in full."
        listing = card("Every channel and impulse", caption, rows_table(rows[:MOST_LISTED]), wide=True)
        parts.insert(0, tag("div.cards", listing))
    return joined(parts)


def no_result(row: Row) -> Markup:
    cause = (row.message or "").removeprefix(f"{row.path}: ").replace("`", "")
    heading = tag("h2", HEADLINES[row.status])
    return tag("article", tag("header.verdict", tag("p.source", place(row)), heading, _note(cause)))


def rows_table(rows: Sequence[Analysis | Measurement]) -> Markup:
    every_channel = any(row.channel for row in rows)
    cells = (
        [
            place(row, every_channel=every_channel),
            *(number(row.t60_mid_s), number(row.c50_mid_db, 1), number(row.drr_db, 1), number(row.sti)),
            rating(row.sti) if row.status == "ok" else row.status.replace("_", " "),
            ", ".join(row.flags),
        ]
        for row in rows
    )
    return table(["Input", "T60 s", "C50 dB", "DRR dB", "STI", "For speech", "Flags"], cells, named=True)


def place(row: Row, *, every_channel: bool = False) -> str:
    """Which audio a row is about. The first channel goes without saying, unless `every_channel`."""
    parts = [
        ": ".join(filter(None, [row.id, row.path])),
        f"channel {row.channel}" if row.channel or (every_channel and row.channel == 0) else "",
        f"at {clock(row.offset_s)}" if (row.offset_s or 0) >= 0.1 else "",
    ]
    return ", ".join(filter(None, parts))


def _measured(decay: MeasuredDecay) -> Markup:
    row = decay.row
    figures = (
        [title, *(number(value, digits) for value in getattr(row, name))]
        for name, (title, digits) in BAND_FIGURES.items()
    )
    cards = [
        card("Reverberation time", T60_CAPTION, plots.band_plot(plots.T60, row.bands_hz, row.t60_s)),
        card("Clarity", C50_CAPTION, plots.band_plot(plots.C50, row.bands_hz, row.c50_db)),
        card(
            "Decay curves",
            "Each band, down to its noise floor. T30 is the slope within the shaded range.",
            plots.decay_plot(row.bands_hz, decay.curves),
            wide=True,
        ),
        card(
            "Figures",
            "The parameters of ISO 3382-1. A dash means that the recording does not tell.",
            table(["Band Hz", *map(plots.hertz, row.bands_hz)], figures),
            wide=True,
        ),
    ]
    facts = ["Measured from an impulse", f"broadband C50 {number(row.c50_broadband_db, 1, ' dB')}"]
    return tag(
        "article", _verdict(row, facts), _tiles(row, *["at 500 Hz and 1 kHz"] * 2), tag("div.cards", cards)
    )


def _verdict(row: Analysis | Measurement, facts: Sequence[str], warning: str | None = None) -> Markup:
    first, _, second = for_speech(row.t60_mid_s, row.sti).partition(". ")
    return tag(
        "header.verdict",
        tag("p.source", place(row), (tag("span.flag", flag.replace("_", " ")) for flag in row.flags)),
        tag("h2", first.rstrip(".") or "Only some figures could be had", ". ", tag("span", second)),
        tag("p.facts", " · ".join(facts)),
        _note(warning),
        _note(row.message),
    )


def _note(text: str | None) -> Content:
    return text and tag("p.note", text[0].upper() + text[1:].rstrip(".") + ".")


def _tiles(row: Analysis | Measurement, t60_remark: str, c50_remark: str) -> Markup:
    return tiles(
        ("Reverberation, T60", number(row.t60_mid_s), "s", t60_remark),
        ("Clarity, C50", number(row.c50_mid_db, 1), "dB", c50_remark),
        (
            "Intelligibility, STI",
            number(row.sti),
            rating(row.sti) if row.sti else "",
            "from 0 to 1, without noise",
        ),
        ("Direct sound, DRR", number(row.drr_db, 1), "dB", "against the reverberation"),
    )


def tiles(*figures: tuple[str, str, str, str]) -> Markup:
    """Headline figures, each with a title, a value, a unit and a remark."""
    return tag(
        "dl.tiles",
        (
            tag("div", tag("dt", title), tag("dd.figure", value, " ", tag("small", unit)), tag("dd", remark))
            for title, value, unit, remark in figures
        ),
    )


def _estimates(row: Analysis) -> Markup:
    lines = [
        ["T60 s", *map(number, row.t60_s)],
        ["90 % interval", *map(span, row.t60_low_s, row.t60_high_s)],
        ["C50 dB", *(number(value, 1) for value in row.c50_db)],
        ["90 % interval", *(span(*ends, 1) for ends in zip(row.c50_low_db, row.c50_high_db, strict=True))],
    ]
    return table(["Band Hz", *map(plots.hertz, row.bands_hz)], lines)


def _response_card(response: EstimatedResponse, narrowband: bool) -> Markup:
    samples, rate_hz = response.samples, response.rate_hz
    wav = float_wav(samples, rate_hz)
    guessed = (
        "Bands that the recording lacks, and all above 8 kHz, are" if narrowband else "Above 8 kHz it is"
    )
    return card(
        "Estimated impulse response",
        f"What a clap would sound like there, without distinct echoes. {guessed} extrapolated.",
        tag(
            "div.pair",
            plots.envelope_plot(samples, rate_hz),
            plots.spectrogram_plot(response.spectrogram_db, response.grid, len(samples) / rate_hz),
        ),
        tag(
            "div.player",
            tag(
                "audio",
                controls="",
                aria_label="Estimated response",
                src=f"data:audio/wav;base64,{base64.b64encode(wav).decode()}",
            ),
        ),
        wide=True,
    )


def _timeline_card(timeline: Sequence[Analysis], changes: int) -> Markup:
    ending = "A dashed line marks a change of room." if changes else "No change of room was found."
    caption = f"T60 at 500 Hz and 1 kHz with its interval, stretch by stretch. {ending}"
    return card("Timeline", caption, plots.timeline_plot(timeline), wide=True)
