"""Failures whose message is written for the user."""


class SignSightError(Exception):
    """The message names the cause and, where there is one, the way out."""


class ModelError(SignSightError):
    """The model folder is missing or damaged, or cannot run on the chosen provider."""


class InputError(SignSightError):
    """What the user sent cannot be used: an empty or damaged picture, or a bad parameter."""


class UnsupportedFormatError(InputError):
    """The file is in no picture format that we read."""


class TooLargeError(InputError):
    """The input is past a limit."""
