"""The exceptions that the library raises. Their messages are written for the user."""


class SignSightError(Exception):
    """The base of all our errors. The message names the cause and, if there is one, a remedy."""


class ModelError(SignSightError):
    """The model folder is missing or damaged, or cannot run on the chosen provider."""


class InputError(SignSightError):
    """What the user sent cannot be used: an empty or damaged picture, or a bad parameter."""


class UnsupportedFormatError(InputError):
    """The file is in no picture format that we read."""


class TooLargeError(InputError):
    """The input exceeds a limit on its size, its number of pixels or its structure."""
