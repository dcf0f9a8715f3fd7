"""Connect to a Dask cluster, whose workers then scan a survey's files."""

from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import contextmanager
from importlib import import_module

from signsight.errors import SignSightError
from signsight.surveying.job import Note

_MAX_CONNECT_SECONDS = 10  # A scheduler that has not answered after this time counts as absent.


@contextmanager
def dask_executor(address: str, note: Note) -> Iterator[Executor]:
    """Yield an executor that runs its tasks on the workers of a Dask scheduler.

    Args:
        address: The scheduler's address, such as tcp://10.0.0.5:8786.
        note: Is told if the cluster has no workers yet, since the survey then waits for them.

    Raises:
        SignSightError: If Dask is not installed, or no scheduler answers at the address.
    """
    try:
        distributed = import_module("distributed")
    except ImportError as error:
        raise SignSightError(
            "--scheduler needs Dask. Install it with: pip install 'signsight[dask]'"
        ) from error
    try:
        client = distributed.Client(address, timeout=_MAX_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise SignSightError(
            f"No Dask scheduler answers at {address} ({error}). "
            "Give the address that `dask scheduler` prints, such as tcp://10.0.0.5:8786."
        ) from error
    with client:
        if not client.nthreads():
            note(f"The scheduler at {address} has no workers yet. The survey waits for them.")
        yield client.get_executor(pure=False)
