"""Keep users' text harmless where we write it."""


def printable(text: str) -> str:
    """Spell out control characters and undecodable bytes, which a terminal would act on."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def spreadsheet_cell(value: object) -> object:
    """A CSV cell that a spreadsheet will not run as a formula."""
    if not isinstance(value, str):
        return value
    text = printable(value)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
