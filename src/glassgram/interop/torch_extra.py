"""PyTorch, or an error that says how to get it."""

from glassgram.errors import GlassgramError

try:
    import torch
    from torch import nn
except ModuleNotFoundError as error:
    raise GlassgramError(
        'This needs PyTorch. Install it with: pip install "glassgram[torch]"'
    ) from error

__all__ = ["nn", "torch"]
