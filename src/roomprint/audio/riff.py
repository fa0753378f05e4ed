"""WAV headers: reading what FFmpeg does not pass on, and writing them."""

import os
import struct
from dataclasses import dataclass
from typing import IO

import numpy as np

from roomprint.arrays import FloatArray

MAX_CHUNKS = 64
MAX_BEXT_BYTES = 1 << 20
# Programs that stream a WAV cannot know its size, and write one of these instead.
UNKNOWN_SIZES = (0, 0x7FFFF000, 0x7FFFFFFF, 0x80000000, 0xFFFFFFFF)
PCM_TAG, FLOAT_TAG = 1, 3
# Where `bext` keeps the first sample's time, in samples since midnight (EBU Tech 3285).
TIME_REFERENCE = slice(338, 346)


@dataclass
class WavHeader:
    big_endian: bool
    format_tag: int = 0
    bytes_per_s: int = 0
    data_bytes: int = 0
    is_cut: bool = False
    broadcast: bytes | None = None

    @property
    def duration_s(self) -> float | None:
        """The length that the header promises, whatever the file holds."""
        return self.data_bytes / self.bytes_per_s if self.bytes_per_s else None


def read_wav_header(file: IO[bytes]) -> WavHeader | None:
    """The header of a RIFF, RIFX or RF64 file; None for any other file."""
    file_bytes = file.seek(0, os.SEEK_END)
    file.seek(0)
    magic = file.read(12)
    if magic[:4] not in (b"RIFF", b"RIFX", b"RF64", b"BW64") or magic[8:] != b"WAVE":
        return None
    header = WavHeader(big_endian=magic[:4] == b"RIFX")
    order = ">" if header.big_endian else "<"
    for _ in range(MAX_CHUNKS):
        try:
            kind, size = struct.unpack(f"{order}4sI", file.read(8))
            end = file.tell() + size + size % 2
            if kind == b"fmt ":
                header.format_tag, header.bytes_per_s = struct.unpack(f"{order}H6xI", file.read(12))
            elif kind == b"ds64":
                (header.data_bytes,) = struct.unpack("<8xQ", file.read(16))
            elif kind == b"data":
                header.data_bytes = header.data_bytes or size
                known = header.data_bytes not in UNKNOWN_SIZES
                header.is_cut = known and file.tell() + header.data_bytes > file_bytes
            elif kind == b"bext" and size <= MAX_BEXT_BYTES:
                header.broadcast = file.read(size)
        except struct.error:
            break
        file.seek(end)
    return header


def wav_header(rate_hz: int, channels: int, bits: int | None, length: int, broadcast: bytes | None) -> bytes:
    """All that precedes `length` samples of `bits`-bit integers, or of floats. Beyond 4 GB it is RF64."""
    tag, bits = (FLOAT_TAG, 32) if bits is None else (PCM_TAG, bits)
    frame_bytes = channels * bits // 8
    data_bytes = length * frame_bytes
    layout = struct.pack("<HHIIHH", tag, channels, rate_hz, rate_hz * frame_bytes, frame_bytes, bits)
    chunks = _chunk(b"fmt ", layout if tag == PCM_TAG else layout + bytes(2))
    chunks += _chunk(b"bext", broadcast) if broadcast else b""
    riff_bytes = 4 + len(chunks) + 8 + data_bytes + data_bytes % 2
    if riff_bytes < 0xFFFFFFFF:
        return (
            struct.pack("<4sI4s", b"RIFF", riff_bytes, b"WAVE")
            + chunks
            + struct.pack("<4sI", b"data", data_bytes)
        )
    sizes = _chunk(b"ds64", struct.pack("<QQQI", riff_bytes + 36, data_bytes, length, 0))
    return b"RF64\xff\xff\xff\xffWAVE" + sizes + chunks + b"data\xff\xff\xff\xff"


def float_wav(samples: FloatArray, rate_hz: int) -> bytes:
    """A whole WAV file in memory, of samples shaped (time,) or (channels, time)."""
    channels, length = np.atleast_2d(samples).shape
    return wav_header(rate_hz, channels, None, length, None) + samples.T.astype("<f4").tobytes()


def shift_timecode(broadcast: bytes, start: int, rate_ratio: float) -> bytes:
    """The `bext` chunk of a copy that begins `start` samples in, at `rate_ratio` times the rate."""
    shifted = bytearray(broadcast.ljust(TIME_REFERENCE.stop, b"\0"))
    time = round((int.from_bytes(shifted[TIME_REFERENCE], "little") + start) * rate_ratio)
    shifted[TIME_REFERENCE] = (time % 2**64).to_bytes(8, "little")
    return bytes(shifted)


def _chunk(kind: bytes, body: bytes) -> bytes:
    return struct.pack("<4sI", kind, len(body)) + body + bytes(len(body) % 2)
