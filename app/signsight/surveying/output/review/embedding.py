"""Embed images and JavaScript modules in a page as data URLs.

A browser refuses to import modules from a local folder. So each module becomes a data URL in an
import map, and its relative imports are rewritten to the names in that map.
"""

import re
from base64 import b64encode
from pathlib import Path

# Matches the relative path in `import "./a.js";` and in `import { b } from "../b.js";`.
_RELATIVE_IMPORT = re.compile(r'(?:(?<=^import ")|(?<= from "))\.[^"]+(?=";$)', re.MULTILINE)


def data_url(media_type: str, content: bytes) -> str:
    """Return a URL that holds the content itself, in base64."""
    return f"data:{media_type};base64,{b64encode(content).decode()}"


def import_map(main: Path) -> dict[str, dict[str, str]]:
    """Return the import map for a module and all that it imports, each named "folder/file.js"."""
    imports: dict[str, str] = {}

    def add(file: Path) -> str:
        """Add a module to the map unless it is there, and return its name."""
        name = f"{file.parent.name}/{file.name}"
        if name not in imports:
            imports[name] = ""  # The placeholder ends the recursion if modules import each other.
            source = file.read_text("utf-8")
            source = _RELATIVE_IMPORT.sub(
                lambda path: add((file.parent / path[0]).resolve()), source
            )
            imports[name] = data_url("text/javascript", f"{source}//# sourceURL={name}".encode())
        return name

    add(main)
    return {"imports": imports}
