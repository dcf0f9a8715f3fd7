import io
from contextlib import redirect_stderr

from signsight_train.cli import commands


def train(*arguments):
    """Run `signsight-train` and return its standard error.

    The command runs in this process, so that TensorFlow is loaded only once.
    """
    with redirect_stderr(io.StringIO()) as said:
        commands([str(each) for each in arguments], standalone_mode=False)
    return said.getvalue()
