"""One HTML file that holds all it shows: no script, and nothing to fetch."""

from pathlib import Path

from roomprint.report.markup import Content, Markup, joined, tag

STYLE_SHEET = Path(__file__).with_name("report.css")
HEAD = Markup(
    '<meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">'
    '<meta http-equiv="Content-Security-Policy"'
    " content=\"default-src 'none'; style-src 'unsafe-inline'; media-src data:\">"
)
BLIND_LIMITS = tag(
    "p.limits",
    tag("strong", "A blind estimate screens a room; it does not certify it. "),
    "It is inferred from speech, and holds for where the talker and the microphone were."
    " To show that a room meets a standard, measure it as ISO 3382 prescribes.",
)
MEASURED_LIMITS = tag(
    "p.limits",
    tag("strong", "One impulse describes one source and microphone position. "),
    "ISO 3382 asks for several of each and for suitable equipment. Like a blind estimate, a clap or a balloon"
    " screens a room and does not certify it.",
)


def page(title: str, body: Content) -> str:
    """The whole document. A file name that is no valid Unicode shows its escapes."""
    style = tag("style", Markup(STYLE_SHEET.read_text(encoding="utf-8")))
    head = tag("head", HEAD, tag("title", f"{title} · roomprint"), style)
    content = tag(
        "body", tag("header.masthead", tag("h1", "roomprint"), tag("p", "Room report")), tag("main", body)
    )
    document = joined([Markup("<!doctype html>"), tag("html", head, content, lang="en")])
    return document.encode(errors="backslashreplace").decode()
