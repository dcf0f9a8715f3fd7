from collections.abc import Callable

import numpy as np

from signsight.arrays import Floats


def run_in_batches(network: Callable[[Floats], Floats], inputs: Floats) -> Floats:
    return np.concatenate([network(inputs[i : i + 256]) for i in range(0, len(inputs), 256)])
