"""The error that `signsight-train` shows as a one-line message, without a traceback."""

from signsight.errors import SignSightError


class TrainingError(SignSightError):
    """The data, the recipe or the output folder cannot be used as given."""
