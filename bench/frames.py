"""Copies a library's zstd frames into one file, so that decompression can be timed alone."""

import struct
import subprocess
from collections.abc import Iterator
from pathlib import Path

CCOB_HEADERS = {2: ("<I", 24), 3: ("<Q", 32)}  # version: the format of the total size, and the header's size
BUNDLE_ALIGNMENT = 4096
FATBIN_MAGIC = b"\x50\xed\x55\xba"
CUBIN, ZSTD = 2, 0x8000


def section(library: Path, name: str) -> bytes:
    command = ["llvm-objcopy-22", f"--dump-section={name}=/dev/stdout", str(library), "/dev/null"]
    return subprocess.check_output(command)


def bundles(library: Path) -> Iterator[bytes]:
    data = section(library, ".hip_fatbin")
    at = 0
    while data.startswith(b"CCOB", at):
        size_format, header = CCOB_HEADERS[data[at + 4]]
        (size,) = struct.unpack_from(size_format, data, at + 8)
        yield data[at + header : at + size]
        at += size + -size % BUNDLE_ALIGNMENT
    if data[at:].strip(b"\0"):
        raise OSError(f"{library}: no compressed bundle at {at} in .hip_fatbin")


def cubins(library: Path) -> Iterator[bytes]:
    data = section(library, ".nv_fatbin")
    at = 0
    while (at := data.find(FATBIN_MAGIC, at)) >= 0:
        header, size = struct.unpack_from("<HQ", data, at + 6)
        at += header
        end = at + size
        while at < end:
            kind, header, padded, compressed, flags = struct.unpack_from("<H2xIQI20xQ", data, at)
            if kind == CUBIN and flags & ZSTD:
                yield data[at + header : at + header + compressed]
            at += header + padded
