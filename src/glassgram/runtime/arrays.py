"""Array operations for which NumPy's own function is slow."""

import numpy as np


def distinct(values: np.ndarray) -> np.ndarray:
    """`np.unique` of integers, by sorting. NumPy 2.3 and later hash them, which is far slower."""
    ordered = np.sort(values)
    return np.concatenate([ordered[:1], ordered[1:][ordered[1:] != ordered[:-1]]])
