"""AdamW for the head, Adam by row for the filters, and Adagrad for the word vectors."""

import numpy as np

from glassgram.runtime.jit import kernel, summing_kernel

_BETA1, _BETA2, _EPSILON = 0.9, 0.999, 1e-8


class AdamW:
    """Updates one array in place."""

    def __init__(self, parameter: np.ndarray, rate: float, decay: float = 0.0) -> None:
        self.parameter, self.rate, self.decay = parameter.reshape(-1), rate, decay
        self.mean, self.square = np.zeros_like(self.parameter), np.zeros_like(self.parameter)
        self.steps = 0

    def step(self, gradient: np.ndarray, lr_factor: float, l1: float = 0.0) -> None:
        """The penalty `l1` is applied by soft thresholding, which gives exact zeros."""
        self.steps += 1
        rate = self.rate * lr_factor
        size = rate * _bias_correction(self.steps)
        terms = [size, 1 - rate * self.decay, 1 - _BETA1, 1 - _BETA2, _EPSILON, l1]
        constants = np.array(terms, self.parameter.dtype)
        _adam(self.parameter, gradient.reshape(-1), self.mean, self.square, constants)


class RowAdam:
    """Adam with one step size a row. A size for each element would bend a filter's step away from
    the word vectors that caused it, and so lose what they know of similar words."""

    def __init__(self, matrix: np.ndarray, rate: float) -> None:
        self.matrix, self.rate, self.steps = matrix, rate, 0
        self.mean, self.squares = np.zeros_like(matrix), np.zeros(len(matrix), np.float32)

    def step(self, gradient: np.ndarray, lr_factor: float) -> None:
        self.steps += 1
        size = np.float32(self.rate * lr_factor * _bias_correction(self.steps))
        _row_adam(self.matrix, gradient, self.mean, self.squares, size)


class RowAdagrad:
    """Updates rows 1 to `n_rows` of a matrix in place, with one accumulator a row."""

    def __init__(self, matrix: np.ndarray, n_rows: int, rate: float, start: float) -> None:
        self.matrix, self.rate = matrix, rate
        self.squares = np.full(n_rows + 1, start, np.float32)

    def step(self, rows: np.ndarray, gradient: np.ndarray, lr_factor: float) -> None:
        _adagrad(self.matrix, rows, gradient, self.squares, np.float32(self.rate * lr_factor))


def _bias_correction(steps: int) -> float:
    return float((1 - _BETA2**steps) ** 0.5 / (1 - _BETA1**steps))


@summing_kernel
def _row_adam(
    matrix: np.ndarray,
    gradient: np.ndarray,
    mean: np.ndarray,
    squares: np.ndarray,
    size: np.float32,
) -> None:
    width = matrix.shape[1]
    for row in range(len(matrix)):
        total = np.float32(0)
        for k in range(width):
            total += gradient[row, k] * gradient[row, k]
        squares[row] += (1 - _BETA2) * (total / width - squares[row])
        reach = np.float32(size / (np.sqrt(squares[row]) + _EPSILON))
        for k in range(width):
            m = mean[row, k] + np.float32(1 - _BETA1) * (gradient[row, k] - mean[row, k])
            mean[row, k] = m * (abs(m) > np.float32(_EPSILON**3))
            matrix[row, k] -= reach * m


@kernel
def _adam(
    parameter: np.ndarray, gradient: np.ndarray,
    mean: np.ndarray, square: np.ndarray, constants: np.ndarray,
) -> None:  # fmt: skip
    size, keep, mean_rate, square_rate = constants[0], constants[1], constants[2], constants[3]
    epsilon, l1 = constants[4], constants[5]
    # A dead filter's moments would decay into denormal numbers, which many CPUs crawl through.
    floor = epsilon * epsilon * epsilon
    for i in range(len(parameter)):
        m = mean[i] + mean_rate * (gradient[i] - mean[i])
        v = max(square[i] + square_rate * (gradient[i] * gradient[i] - square[i]), floor)
        mean[i], square[i] = m * (abs(m) > floor), v
        reach = size / (np.sqrt(v) + epsilon)
        moved = keep * parameter[i] - reach * m
        parameter[i] = moved - max(min(moved, reach * l1), -reach * l1)


@summing_kernel
def _adagrad(
    matrix: np.ndarray,
    rows: np.ndarray,
    gradient: np.ndarray,
    squares: np.ndarray,
    rate: np.float32,
) -> None:
    width = matrix.shape[1]
    for i in range(len(rows)):
        row = np.uint64(rows[i])
        if 0 < row < len(squares):
            total = np.float32(0)
            for k in range(width):
                total += gradient[i, k] * gradient[i, k]
            squares[row] += total / np.float32(width)
            size = rate / np.sqrt(squares[row])
            for k in range(width):
                matrix[row, k] -= size * gradient[i, k]
