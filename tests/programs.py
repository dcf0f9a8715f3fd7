"""Other people's programs, where they are installed."""

import shutil
import subprocess

import pytest

from tests.support import ROOT


def output_of(program, *arguments):
    if not shutil.which(program):
        pytest.skip(f"{program} is not installed")
    return subprocess.check_output([program, *map(str, arguments)], cwd=ROOT, text=True)
