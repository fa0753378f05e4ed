"""The report on many inputs. Its memory does not grow with their number."""

import heapq
import math
from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from roomprint.acoustics.measurement import Measurement
from roomprint.estimation.result import Analysis
from roomprint.report.markup import Markup, card, table, tag
from roomprint.report.plots import histogram_plot
from roomprint.report.room import C50_CAPTION, T60_CAPTION, place, rows_table, tiles
from roomprint.report.words import STI_RATINGS, number, rating

MOST_REVERBERANT = 20
MOST_ERRORS = 10
MOST_BARS = 40


@dataclass
class Histogram:
    """Counts in fine bins, which are merged for the plot."""

    title: str
    caption: str
    axis_title: str
    bin_width: float
    counts: Counter[int] = field(default_factory=Counter)

    def add(self, value: float | None) -> None:
        if value is not None:
            self.counts[math.floor(value / self.bin_width + 1e-6)] += 1

    def median(self) -> float | None:
        bins = sorted(self.counts)
        if not bins:
            return None
        below = np.cumsum([self.counts[index] for index in bins])
        middle = np.searchsorted(below, [(below[-1] + 1) // 2, below[-1] // 2 + 1])
        return float(np.mean(np.array(bins)[middle])) * self.bin_width

    def card(self) -> Markup | None:
        if not self.counts:
            return None
        spread = max(self.counts) - min(self.counts) + 1
        merged = next(
            m for decade in range(1, 9) for m in np.array([1, 2, 5]) * 10**decade if m * MOST_BARS >= spread
        )
        first, last = min(self.counts) // merged - 1, max(self.counts) // merged + 1
        bars = np.bincount(
            np.array(list(self.counts)) // merged - first, list(self.counts.values()), last - first + 1
        )
        edges = np.arange(first, last + 2) * merged * self.bin_width
        return card(
            self.title, self.caption, histogram_plot(self.axis_title, edges, bars.astype(int).tolist())
        )


class CorpusSummary:
    """Takes rows one by one."""

    def __init__(self) -> None:
        # A bin is as wide as the last digit that rows hold.
        self._histograms = {
            "t60_mid_s": Histogram("Reverberation time", T60_CAPTION, "T60 at 500 Hz and 1 kHz, s", 0.001),
            "c50_mid_db": Histogram("Clarity", C50_CAPTION, "C50 at 500 Hz and 1 kHz, dB", 0.01),
            "sti": Histogram(
                "Intelligibility", "The room's speech transmission index without noise.", "STI", 0.001
            ),
            "c50_broadband_db": Histogram(
                "Broadband clarity",
                "What training data is filtered on. Dry speech nears 60 dB.",
                "C50, dB",
                0.01,
            ),
        }
        self._statuses: Counter[str] = Counter()
        self._flags: Counter[str] = Counter()
        self._ratings: Counter[str] = Counter()
        self._most_reverberant: list[tuple[float, int, Analysis | Measurement]] = []
        self._errors: list[Analysis | Measurement] = []

    def add(self, row: Analysis | Measurement) -> None:
        self._statuses[row.status] += 1
        self._flags.update(row.flags)
        self._ratings[rating(row.sti)] += 1
        for name, histogram in self._histograms.items():
            histogram.add(getattr(row, name))
        if row.status == "error" and len(self._errors) < MOST_ERRORS:
            self._errors.append(row)
        if row.t60_mid_s is not None:
            heapq.heappush(self._most_reverberant, (row.t60_mid_s, -self._statuses.total(), row))
            if len(self._most_reverberant) > MOST_REVERBERANT:
                heapq.heappop(self._most_reverberant)

    def markup(self, source: str) -> Markup:
        rated = sum(self._ratings[word] for word in STI_RATINGS)
        good = sum(self._ratings[word] for word in STI_RATINGS[-2:])
        counts = [(name, count) for name, count in (self._statuses + self._flags).items() if name != "ok"]
        heading = tag(
            "header.verdict",
            tag("p.source", source),
            tag(
                "h2",
                f"{self._statuses['ok']:,} of {self._statuses.total():,} rows have figures. ",
                tag(
                    "span", f"Without noise, intelligibility is good or better in {100 * good / rated:.0f} %."
                )
                if rated
                else None,
            ),
            tag("p.facts", " · ".join(f"{name.replace('_', ' ')}: {count:,}" for name, count in counts)),
        )
        t60_s, c50_db, sti, broadband_db = (histogram.median() for histogram in self._histograms.values())
        medians = tiles(
            ("Reverberation, T60", number(t60_s), "s", "median"),
            ("Clarity, C50", number(c50_db, 1), "dB", "median"),
            ("Intelligibility, STI", number(sti), rating(sti) if sti else "", "median"),
            ("Broadband C50", number(broadband_db, 1), "dB", "median"),
        )
        cards = [histogram.card() for histogram in self._histograms.values()]
        if self._most_reverberant:
            rows = [row for *_, row in sorted(self._most_reverberant, reverse=True)]
            cards.append(
                card("The most reverberant", "By T60 at 500 Hz and 1 kHz.", rows_table(rows), wide=True)
            )
        if self._errors:
            causes = ([place(row), (row.message or "").removeprefix(f"{row.path}: ")] for row in self._errors)
            caption = f"{len(self._errors)} of {self._statuses['error']:,}, in the order of the inputs."
            cards.append(
                card(
                    "Inputs that could not be read",
                    caption,
                    table(["Input", "Cause"], causes, named=True),
                    wide=True,
                )
            )
        return tag("article", heading, medians, tag("div.cards", cards))
