"""HTML and SVG in which every piece of text is escaped, unless it is markup that was built here."""

from collections.abc import Iterable
from html import escape
from typing import Union


class Markup(str):
    """Text that is safe to put into a page as it is."""


Content = Union[str, None, Iterable["Content"]]  # noqa: UP007 - `|` takes no forward reference.


def joined(content: Content) -> Markup:
    if content is None or isinstance(content, Markup):
        return content or Markup()
    if isinstance(content, str):
        return Markup(escape(content))
    return Markup("".join(map(joined, content)))


def tag(selector: str, *content: Content, **attributes: str | float) -> Markup:
    """An element, as in `tag("p.note.small", "Text", aria_label="Name")`. Numbers keep one decimal."""
    name, *classes = selector.split(".")
    if classes:
        attributes["class"] = " ".join(classes)
    pairs = "".join(
        f' {key.replace("_", "-")}="{escape(value) if isinstance(value, str) else round(value, 1)}"'
        for key, value in attributes.items()
    )
    return Markup(f"<{name}{pairs}>{joined(content)}</{name}>")


def card(title: str, caption: str, *content: Content, wide: bool = False) -> Markup:
    return tag(
        "section.card.wide" if wide else "section.card", tag("h3", title), tag("p.caption", caption), content
    )


def table(titles: Iterable[str], rows: Iterable[Iterable[Content]], *, named: bool = False) -> Markup:
    """A table of figures. If `named`, the first column holds names or sentences."""
    head = tag("thead", tag("tr", (tag("th", title, scope="col") for title in titles)))
    body = tag("tbody", (tag("tr", (tag("td", cell) for cell in row)) for row in rows))
    return tag("div.scrolls", tag("table.named" if named else "table", head, body))
