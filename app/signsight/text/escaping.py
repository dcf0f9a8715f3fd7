"""Escape users' text, such as file names, so that terminals and spreadsheets only display it."""


def printable(text: str) -> str:
    """Return `text` with control characters and undecodable bytes as backslash escapes.

    A terminal would otherwise act on them.
    """
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def spreadsheet_cell(value: object) -> object:
    """Return a value as a CSV cell that a spreadsheet will not run as a formula.

    Text that starts like a formula gets a leading apostrophe. Other types are returned unchanged.
    """
    if not isinstance(value, str):
        return value
    text = printable(value)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
