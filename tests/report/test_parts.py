import re
import tracemalloc
from html import unescape
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from roomprint import Analysis
from roomprint.report import plots
from roomprint.report.chart import Axis
from roomprint.report.corpus import CorpusSummary
from roomprint.report.markup import tag
from roomprint.report.page import page
from roomprint.rows import BANDS_HZ


@given(st.text())
def test_any_text_stays_text(text):
    match = re.fullmatch(r'<p title="([^"<>]*)"><b>([^<>]*)</b></p>', tag("p", [tag("b", text)], title=text))
    assert list(map(unescape, match.groups())) == [text, text]


def test_a_name_that_is_no_unicode_can_be_written():
    assert b"caf\\udce9" in page("caf\udce9", "").encode()


@given(st.lists(st.floats(-100, 100) | st.none()), st.floats(0.1, 10))
def test_an_axis_holds_its_values_with_a_few_ticks(values, least_span):
    axis = Axis.around("", values, least_span)
    assert all(axis.low - 1e-9 <= value <= axis.high + 1e-9 for value in values if value is not None)
    assert 2 <= len(axis.ticks) <= 8


def test_bands_are_drawn_at_their_values_and_unknown_ones_are_not():
    values = [None, 0.8, 0.6, 0.4, 0.4, 0.2, None]
    interval = [[value and value * factor for value in values] for factor in (0.75, 1.25)]
    svg = ElementTree.fromstring(plots.band_plot(plots.T60, BANDS_HZ, values, interval))
    ticks = {float(text.text): float(text.get("y")) - 4 for text in svg.findall("text[@class='end']")}

    def seconds(tops):
        return np.interp(-np.array(tops, float), -np.array(list(ticks.values())), list(ticks))

    assert seconds([dot.get("cy") for dot in svg.findall("circle")]) == pytest.approx(values[1:-1], abs=0.005)
    ends = re.match(r"M\S+ (\S+)H\S+V(\S+)H", svg.find("path").get("d")).groups()
    assert seconds(ends) == pytest.approx([0.6, 1.0], abs=0.005)
    assert [text.text for text in svg.findall("text")].count("none") == 2


def test_the_timeline_marks_a_change_of_room():
    rows = [
        Analysis(
            offset_s=start_s, duration_s=16, t60_mid_s=0.5, t60_mid_low_s=0.4, t60_mid_high_s=0.6, flags=flags
        )
        for start_s, flags in [(48, []), (64, ["room_change"])]
    ]
    svg = ElementTree.fromstring(
        plots.timeline_plot([*rows, Analysis(offset_s=80, duration_s=9, status="no_speech")])
    )
    assert [text.text for text in svg.findall(".//text[@class='value change']")] == ["1:04.0"]
    assert len(svg.findall(".//path[@class='interval']")) == 2


def test_a_corpus_shows_its_median_every_row_and_the_most_reverberant():
    summary = CorpusSummary()
    for index in np.random.default_rng(0).permutation(101):
        summary.add(Analysis(path=f"clip{index}.wav", t60_mid_s=0.2 + index / 100))
    summary.add(Analysis(path="bad.wav", status="error", message="bad.wav: no such file"))
    markup = summary.markup("corpus")
    assert "101 of 102" in markup
    assert re.search(r'class="figure">(\S+)', markup)[1] == "0.70"
    assert sum(map(int, re.findall(r": (\d+)</title>", markup))) == 101
    assert re.findall(r"clip(\d+)", markup) == [str(index) for index in range(100, 80, -1)]
    assert "<td>bad.wav</td><td>no such file</td>" in markup


def test_a_corpus_summary_keeps_no_rows():
    summary = CorpusSummary()
    tracemalloc.start()
    for index in range(5000):
        summary.add(Analysis(path=f"{index}.wav", t60_mid_s=0.2 + index % 100 / 100))
    held_bytes, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert held_bytes < 200_000
