"""TIFF, which is also the wrapping of most cameras' raw files."""

import io
import math

from PIL import ExifTags
from PIL.ImageFile import ImageFile
from PIL.TiffImagePlugin import ImageFileDirectory_v2, TiffImageFile

from signsight.errors import UnsupportedFormatError
from signsight.picture.formats.reader import MOST_PARTS, PillowReader, too_many

Tag = ExifTags.Base

_SENSOR_DATA = (32803, 34892)  # Values of PhotometricInterpretation.
_THUMBNAIL = 1  # A bit of NewSubfileType.
_MOST_THUMBNAILS = 8
_BIG_TIFF = 43


class Tiff(PillowReader):
    """Pillow turns a TIFF as it loads, and its `size` is the upright one."""

    def __init__(self, data: bytes) -> None:
        self._page, tags = _first_full_page(data)
        width, height = tags[Tag.ImageWidth], tags[Tag.ImageLength]
        # A tile is decoded whole, however far it reaches past the picture.
        across = tags.get(Tag.TileWidth, width)
        down = tags.get(Tag.TileLength, min(tags.get(Tag.RowsPerStrip) or height, height))
        blocks = math.ceil(width / across) * math.ceil(height / down)
        listed = len(tags.get(Tag.TileOffsets, ())) + len(tags.get(Tag.StripOffsets, ()))
        if max(blocks, listed) > MOST_PARTS:
            raise too_many("strips or tiles", MOST_PARTS)
        blocks = max(blocks, listed // tags.get(Tag.SamplesPerPixel, 1))
        self._covered: int = blocks * across * down
        super().__init__(data)

    @property
    def pixel_count(self) -> int:
        return self._covered

    def _open(self) -> ImageFile:
        image = TiffImageFile(io.BytesIO(self._data))
        image.seek(self._page)
        image.info.pop("xmp", None)  # Or an old orientation in it would turn the picture.
        return image


def _first_full_page(data: bytes) -> tuple[int, ImageFileDirectory_v2]:
    file = io.BytesIO(data)
    tags = ImageFileDirectory_v2(data[: 16 if data[2] == _BIG_TIFF else 8])
    is_canon_raw = data.startswith(b"CR\x02", 8)
    for page in range(_MOST_THUMBNAILS):
        if not tags.next or is_canon_raw:
            break
        file.seek(tags.next)
        tags.load(file)
        if Tag.DNGVersion in tags or tags.get(Tag.PhotometricInterpretation) in _SENSOR_DATA:
            break
        if not tags.get(Tag.NewSubfileType, 0) & _THUMBNAIL:
            return page, tags
        if Tag.SubIFDs in tags:  # Where raw files keep the sensor's data.
            break
    raise UnsupportedFormatError(
        "The file is a camera's raw file, or a TIFF of which we could read only a thumbnail. "
        "Export it as JPEG."
    )
