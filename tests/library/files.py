"""Files that Pillow would not write."""

import struct
import zlib

import numpy as np

from signsight.picture import Picture
from tests.support import photo

ARROW = photo("turn-right", (120, 90), (40, 8), 70)


def difference(data, expected):
    pixels = Picture(data).resized(1)
    return np.abs(pixels.astype(int) - np.asarray(expected.convert("RGB"))).mean()


def png_chunk(kind, content, checksum=None):
    checksum = zlib.crc32(kind + content) if checksum is None else checksum
    return len(content).to_bytes(4) + kind + content + checksum.to_bytes(4)


def jpeg_segment(marker, content):
    return bytes([0xFF, marker]) + (len(content) + 2).to_bytes(2) + content


def tiled_tiff(size, tile_side, tile):
    """Gray, with one deflated tile."""
    tags = {256: size[0], 257: size[1], 258: 8, 259: 8, 262: 1, 277: 1}
    tags |= {322: tile_side, 323: tile_side, 324: 8, 325: len(tile)}
    entries = b"".join(struct.pack("<HHII", tag, 4, 1, value) for tag, value in tags.items())
    directory = struct.pack("<H", len(tags)) + entries + bytes(4)
    return b"II*\0" + struct.pack("<I", 8 + len(tile)) + tile + directory
