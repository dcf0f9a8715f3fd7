"""Read the first full-size page of a TIFF file with Pillow.

Most cameras' raw files are TIFF files too. They are refused, because Pillow would decode only their
thumbnail.
"""

import io
import math

from PIL import ExifTags
from PIL.ImageFile import ImageFile
from PIL.TiffImagePlugin import ImageFileDirectory_v2, TiffImageFile

from signsight.errors import UnsupportedFormatError
from signsight.picture.formats.reader import MAX_FILE_PARTS, PillowReader, too_many

Tag = ExifTags.Base

# These values of TIFF's PhotometricInterpretation tag mark raw sensor data (CFA and LinearRaw).
_RAW_PHOTOMETRIC_VALUES = (32803, 34892)
_THUMBNAIL_BIT = 1  # This bit of TIFF's NewSubfileType tag marks a page as a reduced copy.
# The search for a TIFF file's full-size page gives up after this many thumbnail pages.
_MAX_PAGES_SEARCHED = 8
_BIG_TIFF_VERSION = 43  # The version number in a BigTIFF's header, which has 16 bytes and not 8.


class Tiff(PillowReader):
    """Reads a TIFF. Pillow applies the orientation itself, so `size` is the upright size."""

    def __init__(self, data: bytes) -> None:
        self._page, tags = _first_full_page(data)
        width, height = tags[Tag.ImageWidth], tags[Tag.ImageLength]
        # Memory is budgeted by whole tiles or strips, since a tile is decoded in full even where
        # it reaches far past the picture's edge.
        block_width = tags.get(Tag.TileWidth, width)
        block_height = tags.get(Tag.TileLength, min(tags.get(Tag.RowsPerStrip) or height, height))
        blocks = math.ceil(width / block_width) * math.ceil(height / block_height)
        listed = len(tags.get(Tag.TileOffsets, ())) + len(tags.get(Tag.StripOffsets, ()))
        if max(blocks, listed) > MAX_FILE_PARTS:
            raise too_many("strips or tiles", MAX_FILE_PARTS)
        blocks = max(blocks, listed // tags.get(Tag.SamplesPerPixel, 1))
        self._decoded_pixels: int = blocks * block_width * block_height
        super().__init__(data)

    @property
    def pixel_count(self) -> int:
        """The number of pixels in all tiles or strips, which may exceed the picture's area."""
        return self._decoded_pixels

    def _open(self) -> ImageFile:
        """Open the file with Pillow at its first full-size page."""
        image = TiffImageFile(io.BytesIO(self._data))
        image.seek(self._page)
        # Pillow would rotate the picture by an outdated orientation in the XMP, so drop the XMP.
        image.info.pop("xmp", None)
        return image


def _first_full_page(data: bytes) -> tuple[int, ImageFileDirectory_v2]:
    """Return the index and the tags of the first TIFF page that is not a thumbnail.

    Raises:
        UnsupportedFormatError: If the file is a camera's raw file or has only thumbnails.
    """
    file = io.BytesIO(data)
    tags = ImageFileDirectory_v2(data[: 16 if data[2] == _BIG_TIFF_VERSION else 8])
    is_canon_raw = data.startswith(b"CR\x02", 8)
    for page in range(_MAX_PAGES_SEARCHED):
        if not tags.next or is_canon_raw:
            break
        file.seek(tags.next)
        tags.load(file)
        photometric = tags.get(Tag.PhotometricInterpretation)
        if Tag.DNGVersion in tags or photometric in _RAW_PHOTOMETRIC_VALUES:
            break
        if not tags.get(Tag.NewSubfileType, 0) & _THUMBNAIL_BIT:
            return page, tags
        if Tag.SubIFDs in tags:  # A thumbnail with sub-directories is the start of a raw file.
            break
    raise UnsupportedFormatError(
        "The file is a camera's raw file, or a TIFF of which we could read only a thumbnail. "
        "Export it as JPEG."
    )
