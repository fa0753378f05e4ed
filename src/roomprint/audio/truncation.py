"""Whether a file ends before it should. FFmpeg just stops, so each kind of container has its own sign."""

import os
import re
from typing import IO

from roomprint.audio.riff import WavHeader
from roomprint.audio.track import UNSTAMPED_FORMATS, Track

# Stated lengths include a codec's delay and padding.
SLACK_S = 0.2
MAX_OGG_PAGE = 65_307
OGG_HEADER = 27


def truncation(track: Track, file: IO[bytes], header: WavHeader | None, end_s: float) -> str | None:
    """What is missing after `end_s`, where decoding ended; None if nothing is."""
    if header:
        cut, promised_s = header.is_cut, header.duration_s
    else:
        promised_s = _promised_s(track)
        cut = promised_s is not None and promised_s > end_s + SLACK_S
    if cut and promised_s:
        return f"the file ends at {end_s:.2f} s of the {promised_s:.2f} s it should hold"
    # What follows a complete recording, such as a tag, may fail to decode without any loss.
    broken_off = track.failed and not (promised_s and promised_s < end_s + SLACK_S / 4)
    if cut or broken_off or (track.stream.container.format.name == "ogg" and _ends_inside_page(file)):
        return f"nothing after {end_s:.2f} s could be decoded"
    return None


def _promised_s(track: Track) -> float | None:
    stream, container = track.stream, track.stream.container
    # A bare stream's length is a guess from its bit rate, unless it has the header that also states a delay.
    if container.format.name in UNSTAMPED_FORMATS and not stream.start_time:
        return None
    if "matroska" not in container.format.name:
        return stream.duration and float(stream.duration * stream.time_base)
    if stated := re.fullmatch(r"(\d+):(\d+):(\d+\.?\d*)", stream.metadata.get("DURATION", "")):
        end_s = 3600 * int(stated[1]) + 60 * int(stated[2]) + float(stated[3])
        return end_s - float(track.origin * stream.time_base)
    return container.duration / 1e6 if container.duration and len(container.streams) == 1 else None


def _ends_inside_page(file: IO[bytes]) -> bool:
    file.seek(max(0, file.seek(0, os.SEEK_END) - MAX_OGG_PAGE))
    tail = file.read()
    page = tail[tail.rfind(b"OggS\0") :]
    if len(page) < OGG_HEADER:
        return True
    segments = page[OGG_HEADER - 1]
    return len(page) < OGG_HEADER + segments + sum(page[OGG_HEADER : OGG_HEADER + segments])
