"""The Muon optimizer (Jordan and others, 2024), for networks with convolutions.

Muon replaces a layer's momentum by the nearest orthogonal matrix, so that rare directions of the
gradient get as large a step as common ones. A network then needs far fewer pictures than with Adam.
Keras's own Muon leaves convolution kernels to Adam, which is why this module exists.
"""

import keras
import tensorflow as tf

from signsight_train.networks.layers import fast_dtype

# The weight of the past in the moving average of a kernel's gradient.
_MOMENTUM = 0.95
# The coefficients of the polynomial a x + b x^3 + c x^5, from Muon's authors. Applied repeatedly to
# a matrix (a Newton-Schulz iteration), it moves all singular values close to 1.
_POLYNOMIAL = (3.4445, -4.7750, 2.0315)
# The number of Newton-Schulz iterations that orthogonalize a kernel's update.
_ITERATIONS = 5
# The root mean square of a typical Adam update, as a fraction of the learning rate. Muon's updates
# are scaled to it, so that both optimizers can share one learning rate and weight decay.
_ADAM_UPDATE_RMS = 0.2


class Muon(keras.optimizers.Adam):  # type: ignore[misc]
    """Updates the hidden layers' kernels by Muon, and all other variables by Adam."""

    def build(self, variables: list[keras.Variable]) -> None:
        """Create the moving averages. The first and the last kernel are not hidden layers'."""
        super().build(variables)
        kernels = [index for index, each in enumerate(variables) if len(each.shape) > 1]
        self._hidden_kernels = set(kernels[1:-1])

    def update_step(self, gradient: tf.Tensor, variable: keras.Variable, rate: tf.Tensor) -> None:
        """Update one variable from its gradient, at the learning rate `rate`."""
        index = self._get_variable_index(variable)
        if index not in self._hidden_kernels:
            super().update_step(gradient, variable, rate)
            return
        momentum = self._momentums[index]
        self.assign(momentum, momentum * _MOMENTUM + gradient)
        # Nesterov's look-ahead, as a matrix with one column for each of the layer's outputs.
        matrix = tf.reshape(gradient + momentum * _MOMENTUM, (-1, variable.shape[-1]))
        step = rate * _ADAM_UPDATE_RMS * max(matrix.shape) ** 0.5
        self.assign_sub(variable, step * tf.reshape(_orthogonalized(matrix), variable.shape))


def _orthogonalized(matrix: tf.Tensor) -> tf.Tensor:
    """Return the matrix with its singular vectors kept, and its singular values near 1."""
    if matrix.shape[0] < matrix.shape[1]:
        return tf.transpose(_orthogonalized(tf.transpose(matrix)))
    a, b, c = _POLYNOMIAL
    x = tf.cast(matrix / (tf.norm(matrix) + 1e-7), fast_dtype())
    for _ in range(_ITERATIONS):
        gram = tf.matmul(x, x, transpose_a=True)
        x = a * x + x @ (b * gram + c * gram @ gram)
    return tf.cast(x, matrix.dtype)
