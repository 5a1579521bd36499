"""Splitting the metadata off a JPEG or PNG, so that a fault in it cannot cost the picture."""

import io
import re
import struct
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from PIL.PngImagePlugin import PngStream

JPEG_END = b"\xff\xd9"
_JPEG_START, PNG_START = b"\xff\xd8", b"\x89PNG\r\n\x1a\n"

_PNG_PICTURE = (b"IHDR", b"PLTE", b"tRNS", b"IDAT", b"acTL", b"fcTL", b"fdAT", b"IEND")
_PNG_METADATA = (b"eXIf", b"tEXt", b"zTXt", b"iTXt")  # any of them may hold the orientation

# Within a scan, FF 00 is a data byte and FF D0 to FF D7 are restarts.
_JPEG_MARKER = re.compile(rb"\xff[\xc0-\xcf\xd9-\xfe]")
_APPLICATION, _COMMENT, _SCAN = range(0xE0, 0xF0), 0xFE, 0xDA
_SEQUENTIAL_FRAMES, _PROGRESSIVE_FRAMES = (0xC0, 0xC1, 0xC3, 0xC9), (0xC2, 0xCA)
_COLOUR_SPACE = re.compile(rb"\xff(\xe0..JFIF\0.{9}|\xee..Adobe.{7})", re.DOTALL)
_EXIF, _XMP = b"Exif\0\0", b"http://ns.adobe.com/xap/1.0/\0"
_LAST_COEFFICIENT = 63


class Split(NamedTuple):
    picture: bytes
    metadata: dict[Any, Any]  # as Pillow's `Image.info` has them
    lacks_end: bool = False  # a JPEG whose scans are all there, though the last may be short


def split_metadata(content: bytes) -> Split:
    if content.startswith(PNG_START):
        return _png(content)
    return _jpeg(content) if content.startswith(_JPEG_START) else Split(content, {})


def png_chunks(content: bytes) -> Iterator[tuple[bytes, memoryview]]:
    """Each chunk's kind, and the chunk with its length, kind and checksum."""
    start = len(PNG_START)
    while start + 8 <= len(content):
        length, kind = struct.unpack_from(">I4s", content, start)
        yield kind, memoryview(content)[start : start + length + 12]
        start = len(content) if kind == b"IEND" else start + length + 12


def _png(content: bytes) -> Split:
    kept, metadata = [memoryview(PNG_START)], {}
    for kind, chunk in png_chunks(content):
        if kind in _PNG_PICTURE:
            kept.append(chunk)
        elif kind in _PNG_METADATA:
            with suppress(Exception):
                reader = PngStream(io.BytesIO(chunk[8:]))
                reader.call(kind, 0, int.from_bytes(chunk[:4]))
                metadata.update(reader.im_info)
    return Split(b"".join(kept), metadata)


def _jpeg(content: bytes) -> Split:
    kept: list[bytes] = []
    metadata: dict[str, bytes] = {}
    for segment in _segments(content):
        marker, body = segment[1], segment[4:]
        if (marker not in _APPLICATION and marker != _COMMENT) or _COLOUR_SPACE.match(segment):
            kept.append(segment)
        elif body.startswith((_EXIF, _XMP)):
            metadata.setdefault("exif" if body.startswith(_EXIF) else "xmp", body)
    lacks_end = JPEG_END not in kept[-1:]
    if lacks_end and not _has_every_scan(kept):
        raise EOFError("it ends before its last scan")
    return Split(b"".join([_JPEG_START, *kept]), metadata, lacks_end)


def _segments(content: bytes) -> Iterator[bytes]:
    """Each with its marker, and a scan with its data. What follows the end marker is not ours."""
    found = _JPEG_MARKER.search(content)
    while found and found[0] != JPEG_END:
        start = found.start()
        end = start + 2 + int.from_bytes(content[start + 2 : start + 4])
        found = _JPEG_MARKER.search(content, end)
        if content[start + 1] == _SCAN:
            end = found.start() if found else len(content.rstrip(b"\xff"))
        yield content[start:end]
    if found:
        yield JPEG_END


def _has_every_scan(segments: list[bytes]) -> bool:
    """Whether each coefficient of each component has a scan that holds its lowest bit."""
    components, is_progressive, finished = 0, False, set()
    for segment in segments:
        if segment[1] in _SEQUENTIAL_FRAMES + _PROGRESSIVE_FRAMES:
            components, is_progressive = segment[9], segment[1] in _PROGRESSIVE_FRAMES
        elif segment[1] == _SCAN:
            after_names = 5 + 2 * segment[4]
            first, last, bits = segment[after_names : after_names + 3]
            if not is_progressive:
                first, last, bits = 0, _LAST_COEFFICIENT, 0
            if bits & 0x0F == 0:
                names = segment[5:after_names:2]
                finished |= {(name, k) for name in names for k in range(first, last + 1)}
    return 0 < len(finished) == components * (_LAST_COEFFICIENT + 1)
