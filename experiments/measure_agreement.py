"""How well `measure` agrees with reference labels. Arguments: ROOMS.csv [SPLIT]."""

import csv
import sys
from pathlib import Path

import numpy as np

import roomprint
from roomprint.rows import BANDS_HZ


def main(table: str, split: str = "test") -> None:
    with Path(table).open() as file:
        rooms = [room for room in csv.DictReader(file) if room["split"] == split]
    rows = [roomprint.measure(Path(table).parent / room["path"]) for room in rooms]
    single = sum(len(found) == 1 and found[0].status == "ok" for found in rows)
    print(f"{single} of {len(rooms)} responses give exactly one row")
    print("| Band, Hz | Median T60 difference | Median C50 difference | Labelled T60s that are given |")
    print("|---|---|---|---|")
    for band, band_hz in enumerate(BANDS_HZ):
        t60_s, c50_db = (
            np.array([float(room[f"{key}_{band_hz}"] or "nan") for room in rooms])
            for key in ("t60_s", "c50_db")
        )
        found_s, found_db = np.array([(row.t60_s[band], row.c50_db[band]) for row, *_ in rows], float).T
        print(
            f"| {band_hz} | {100 * np.nanmedian(np.abs(found_s / t60_s - 1)):.2f} %"
            f" | {np.nanmedian(np.abs(found_db - c50_db)):.3f} dB"
            f" | {np.isfinite(found_s + t60_s).sum()} of {np.isfinite(t60_s).sum()} |"
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
