"""What a WAV header says that FFmpeg does not pass on."""

import os
import struct
from dataclasses import dataclass
from typing import IO

MAX_CHUNKS = 64
MAX_BEXT_BYTES = 1 << 20
# Programs that stream a WAV cannot know its size, and write one of these instead.
UNKNOWN_SIZES = (0, 0x7FFFF000, 0x7FFFFFFF, 0x80000000, 0xFFFFFFFF)


@dataclass
class WavHeader:
    big_endian: bool
    format_tag: int = 0
    bytes_per_s: int = 0
    data_bytes: int = 0
    broadcast: bytes | None = None

    @property
    def duration_s(self) -> float | None:
        """The length that the header promises, whatever the file holds."""
        known = self.bytes_per_s and self.data_bytes not in UNKNOWN_SIZES
        return self.data_bytes / self.bytes_per_s if known else None


def read_wav_header(file: IO[bytes]) -> WavHeader | None:
    """The header of a RIFF, RIFX or RF64 file; None for any other file."""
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
            elif kind == b"bext" and size <= MAX_BEXT_BYTES:
                header.broadcast = file.read(size)
        except struct.error:
            break
        file.seek(end, os.SEEK_SET)
    return header
