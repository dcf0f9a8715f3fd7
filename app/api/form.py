"""Collect one field of a multipart body in memory. Starlette's reader would spool it to disk."""

import io
from collections.abc import Callable
from typing import NamedTuple

from python_multipart.exceptions import FormParserError
from python_multipart.multipart import MultipartParser, parse_options_header

from app.recognition.errors import InputError

_MOST_OTHER_FIELDS = 64


class Upload(NamedTuple):
    filename: str
    content: io.BytesIO


class Form:
    def __init__(
        self, boundary: bytes, field: str, most: int, too_many: Callable[[int], InputError]
    ) -> None:
        self._field, self._most, self._too_many = field, most, too_many
        self._uploads: list[Upload] = []
        self._current: Upload | None = None
        self._name = self._value = self._disposition = b""
        self._other_fields, self._complete = 0, False
        try:
            self._parser = MultipartParser(
                boundary,
                {
                    "on_header_field": self._on_header_name,
                    "on_header_value": self._on_header_value,
                    "on_header_end": self._on_header_end,
                    "on_headers_finished": self._on_part,
                    "on_part_data": self._on_data,
                    "on_end": self._on_end,
                },
            )
        except FormParserError as error:
            raise _malformed() from error

    def write(self, chunk: bytes) -> None:
        try:
            self._parser.write(chunk)
        except FormParserError as error:
            raise _malformed() from error

    def finish(self) -> list[Upload]:
        if not self._complete:
            raise _malformed()
        if not self._uploads:
            raise InputError(
                f"The form has no field `{self._field}`. "
                f"Send the picture under that name, as in: curl -F {self._field}=@sign.jpg"
            )
        return self._uploads

    def close(self) -> None:
        del self._parser  # It refers back to us, and the cycle would keep the pictures alive.

    def _on_header_name(self, data: bytes, start: int, end: int) -> None:
        self._name += data[start:end]

    def _on_header_value(self, data: bytes, start: int, end: int) -> None:
        self._value += data[start:end]

    def _on_header_end(self) -> None:
        if self._name.lower() == b"content-disposition":
            self._disposition = self._value
        self._name = self._value = b""

    def _on_part(self) -> None:
        options = parse_options_header(self._disposition)[1]
        self._disposition, self._current = b"", None
        if options.get(b"name") != self._field.encode():
            self._other_fields += 1
            if self._other_fields > _MOST_OTHER_FIELDS:
                raise InputError(f"The form has too many fields besides `{self._field}`.")
        elif len(self._uploads) == self._most:
            raise self._too_many(self._most)
        else:
            filename = options.get(b"filename", b"").decode(errors="replace")
            self._current = Upload(filename, io.BytesIO())
            self._uploads.append(self._current)

    def _on_data(self, data: bytes, start: int, end: int) -> None:
        if self._current:
            self._current.content.write(memoryview(data)[start:end])

    def _on_end(self) -> None:
        self._complete = True


def _malformed() -> InputError:
    return InputError(
        "The multipart body is malformed or cut short. Let your HTTP client set the Content-Type "
        "and its boundary, or send the picture as the raw body."
    )
