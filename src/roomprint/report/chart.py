"""A chart as inline SVG. The style sheet colours it, so it follows the reader's light or dark theme."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from roomprint.report.markup import Content, Markup, tag

LEFT, RIGHT, TOP, BOTTOM = 42, 14, 22, 40
Point = tuple[float, float]


@dataclass(frozen=True)
class Axis:
    title: str
    low: float
    high: float
    ticks: Sequence[tuple[float, str]]

    @classmethod
    def around(cls, title: str, values: Iterable[float | None], least_span: float) -> "Axis":
        """From one round number to another, around the values that are known."""
        known = [value for value in values if value is not None] or [0]
        margin = max(least_span - (max(known) - min(known)), 0)
        low = min(known) - (margin / 2 if min(known) else 0)
        high = max(max(known), low + least_span)
        step = _round_step((high - low) / 5)
        return cls.between(title, math.floor(low / step) * step, math.ceil(high / step) * step, step)

    @classmethod
    def between(
        cls,
        title: str,
        low: float,
        high: float,
        step: float | None = None,
        label: Callable[[float], str] = "{:zg}".format,
    ) -> "Axis":
        step = step or _round_step((high - low) / 7)
        counts = range(math.ceil(low / step - 1e-6), math.floor(high / step + 1e-6) + 1)
        return cls(title, low, high, [(count * step, label(count * step)) for count in counts])

    def share(self, value: float) -> float:
        return min(max((value - self.low) / (self.high - self.low), 0), 1)


def _round_step(least: float) -> float:
    decade = 10 ** math.floor(math.log10(least))
    return next(factor * decade for factor in (1, 2, 5, 10) if factor * decade >= least)


class Chart:
    """Marks take the axes' values, and stay within the frame. `style` names classes of the style sheet."""

    def __init__(self, x: Axis, y: Axis, *, width: int = 470, height: int = 250) -> None:
        self.x, self.y, self.width, self.height = x, y, width, height
        self._marks: list[Markup] = []

    def line(self, points: Iterable[Point], style: str = "line", hint: str | None = None) -> None:
        self._marks.append(tag(f"polyline.{style}", _hint(hint), points=self._placed(points)))

    def area(self, points: Iterable[Point], style: str = "interval") -> None:
        self._marks.append(tag(f"polygon.{style}", points=self._placed(points)))

    def boxes(self, corners: Iterable[tuple[Point, Point]], style: str, hint: str | None = None) -> None:
        placed = ((*self._place(*first), *self._place(*second)) for first, second in corners)
        path = "".join(f"M{x0} {y0}H{x1}V{y1}H{x0}Z" for x0, y0, x1, y1 in placed)
        self._marks.append(tag(f"path.{style}", _hint(hint), d=path))

    def dot(self, x: float, y: float, hint: str | None = None) -> None:
        left, top = self._place(x, y)
        self._marks.append(tag("circle.dot", _hint(hint), cx=left, cy=top, r=4))

    def text(self, x: float, y: float, text: str, style: str = "value", *, lift: float = 0) -> None:
        left, top = self._place(x, y)
        self._marks.append(tag(f"text.{style}", text, x=left, y=top - lift))

    def svg(self, description: str) -> Markup:
        right, bottom = self.width - RIGHT, self.height - BOTTOM
        frame: list[Content] = [
            tag("text.title", self.y.title, x=0, y=10),
            tag("text.title.middle", self.x.title, x=(LEFT + right) / 2, y=self.height - 3),
        ]
        for value, label in self.y.ticks:
            _, top = self._place(0, value)
            frame.append(tag("line.grid", x1=LEFT, x2=right, y1=top, y2=top))
            frame.append(tag("text.end", label, x=LEFT - 8, y=top + 4))
        for value, label in self.x.ticks:
            frame.append(tag("text.middle", label, x=self._place(value, 0)[0], y=bottom + 17))
        box = f"0 0 {self.width} {self.height}"
        return tag("svg.chart", frame, self._marks, viewBox=box, role="img", aria_label=description)

    def _place(self, x: float, y: float) -> Point:
        return (
            round(LEFT + self.x.share(x) * (self.width - LEFT - RIGHT), 1),
            round(self.height - BOTTOM - self.y.share(y) * (self.height - TOP - BOTTOM), 1),
        )

    def _placed(self, points: Iterable[Point]) -> str:
        return " ".join("{},{}".format(*self._place(*point)) for point in points)


def _hint(text: str | None) -> Content:
    return text and tag("title", text)
