"""Reading the weights of a user's PyTorch layers, as they act in evaluation mode."""

from typing import Any, NamedTuple

import numpy as np

from glassgram import limits
from glassgram.errors import GlassgramError, check_count, needs_extra
from glassgram.model.heads import Layer

with needs_extra("PyTorch", "torch"):
    import torch
    from torch import nn

_IDLE = (nn.Dropout, nn.Dropout1d, nn.Dropout2d, nn.Identity, nn.Flatten)
_NORMS = (nn.BatchNorm1d, nn.BatchNorm2d)


class Convolution(NamedTuple):
    weights: np.ndarray  # filters × dimension × width
    biases: np.ndarray
    hanging: bool

    @property
    def width(self) -> int:
        return int(self.weights.shape[2])


def read_embedding(embedding: Any) -> np.ndarray:
    """entries × dimension, float32."""
    if not isinstance(embedding, nn.Embedding):
        raise GlassgramError(f"embedding must be an nn.Embedding, not {type(embedding).__name__}.")
    if embedding.max_norm is not None:
        raise GlassgramError(
            "embedding has max_norm, which changes vectors as they are looked up. Look every row "
            "up once, then set its max_norm to None."
        )
    check_count("The embedding's dimension", embedding.embedding_dim, most=limits.DIMENSION)
    return _numbers(embedding.weight, "embedding").astype(np.float32)


def read_convolutions(convolutions: Any, dimension: int) -> list[Convolution]:
    """Each is a convolution, or a Sequential that starts with one."""
    several = isinstance(convolutions, list | tuple | nn.ModuleList)
    branches = list(convolutions) if several else [convolutions]
    check_count("The number of convolutions", len(branches))
    return [_branch(_steps(b), dimension, f"convolutions[{i}]") for i, b in enumerate(branches)]


def read_head(head: Any, n_filters: int) -> list[Layer]:
    """The Linear layers, with each BatchNorm folded into its neighbour."""
    layers: list[Layer] = []
    scale, shift = np.ones(n_filters), np.zeros(n_filters)  # What the next Linear's input gets.
    after_linear = False
    for step in _steps(head):
        if isinstance(step, nn.Linear):
            if after_linear:
                raise GlassgramError(
                    "head has two Linear layers in a row. List what stands between them, as in "
                    "[first, nn.ReLU(), second]."
                )
            _check_inputs("A Linear layer of head", step.in_features, len(scale))
            weights, biases = _parameters(step, "head")
            layers.append(Layer(weights * scale, biases + weights @ shift))
            scale, shift, after_linear = np.ones(len(biases)), np.zeros(len(biases)), True
        elif isinstance(step, nn.BatchNorm1d):
            times, plus = _norm(step, len(scale), "head")
            if after_linear:
                weights, biases = layers[-1]
                layers[-1] = Layer(times[:, None] * weights, times * biases + plus)
            else:
                scale, shift = times * scale, times * shift + plus
        elif isinstance(step, nn.ReLU) and (after_linear or ((scale >= 0) & (shift >= 0)).all()):
            after_linear = False
        else:
            raise GlassgramError(
                f"head has a {type(step).__name__} that glassgram cannot represent. Give Linear "
                "layers with ReLU between them, and leave out a final softmax or sigmoid."
            )
    if not after_linear:
        raise GlassgramError("head must end with the Linear layer that gives the logits.")
    for layer in layers[:-1]:
        check_count("A hidden layer's size", len(layer.biases), most=limits.HIDDEN_UNITS)
    return layers


def _steps(modules: Any) -> list[Any]:
    if isinstance(modules, list | tuple | nn.Sequential | nn.ModuleList):
        return [step for module in modules for step in _steps(module)]
    return [] if isinstance(modules, _IDLE) else [modules]


def _branch(steps: list[Any], dimension: int, name: str) -> Convolution:
    weights, biases, hanging = _convolution(steps[0] if steps else None, dimension, name)
    for position, step in enumerate(steps[1:]):
        pools = isinstance(step, nn.AdaptiveMaxPool1d) and step.output_size in (1, (1,))
        if position == 0 and isinstance(step, _NORMS):
            times, plus = _norm(step, len(biases), name)
            weights, biases = times[:, None, None] * weights, times * biases + plus
        elif not pools and not isinstance(step, nn.ReLU):
            raise GlassgramError(
                f"{name} has a {type(step).__name__} that glassgram cannot represent. A "
                "convolution may be followed by BatchNorm, then by ReLU and AdaptiveMaxPool1d(1). "
                "Give convolutions that run side by side as a list."
            )
    return Convolution(weights, biases, hanging)


def _convolution(layer: Any, dimension: int, name: str) -> Convolution:
    if not isinstance(layer, nn.Conv1d | nn.Conv2d):
        raise GlassgramError(f"{name} must be a Conv1d, not {type(layer).__name__}.")
    for option in ("stride", "dilation", "groups"):
        if np.any(np.array(value := getattr(layer, option)) != 1):
            raise GlassgramError(f"{name} has {option}={value}. Only {option}=1 can be imported.")
    width = check_count(f"The width of {name}", layer.kernel_size[0], most=limits.WIDTH)
    weights, biases = _parameters(layer, name)
    if isinstance(layer, nn.Conv2d):
        if weights.shape[1:] != (1, width, dimension):
            raise GlassgramError(
                f"{name} is a Conv2d that is not a Conv1d in disguise. It needs one input channel "
                f"and a kernel of (width, {dimension})."
            )
        weights = weights[:, 0].transpose(0, 2, 1)
    _check_inputs(name, weights.shape[1], dimension)
    padding = layer.padding
    if padding == "valid" or (padding == "same" and set(layer.kernel_size) == {1}):
        padding = (0,)
    if padding[0] not in (0, width - 1) or any(padding[1:]):
        raise GlassgramError(
            f"{name} has padding={padding!r}. Only 0 or width - 1 ({width - 1}), along the text, "
            "can be imported."
        )
    if padding[0] and layer.padding_mode != "zeros":
        raise GlassgramError(
            f"{name} has padding_mode={layer.padding_mode!r}. Only 'zeros' can be imported."
        )
    return Convolution(weights, biases, padding[0] > 0)


def _norm(norm: Any, size: int, name: str) -> tuple[np.ndarray, np.ndarray]:
    """A BatchNorm as scale × input + shift."""
    if norm.running_mean is None:
        raise GlassgramError(
            f"{name} has a BatchNorm with track_running_stats=False, whose output depends on the "
            "batch. Only one with running statistics can be imported."
        )
    _check_inputs(f"A BatchNorm of {name}", norm.num_features, size)
    gain, bias = _parameters(norm, name) if norm.affine else (np.ones(size), np.zeros(size))
    scale = gain / np.sqrt(_numbers(norm.running_var, name) + norm.eps)
    return scale, bias - scale * _numbers(norm.running_mean, name)


def _check_inputs(name: str, taken: int, given: int) -> None:
    if taken != given:
        raise GlassgramError(
            f"{name} takes {taken:,} inputs, but the layers before it give {given:,}. Pass every "
            "layer of one network, in its order."
        )


def _parameters(layer: Any, name: str) -> tuple[np.ndarray, np.ndarray]:
    weights = _numbers(layer.weight, name)
    return weights, np.zeros(len(weights)) if layer.bias is None else _numbers(layer.bias, name)


def _numbers(tensor: torch.Tensor, name: str) -> np.ndarray:
    """A float64 copy, from any device and precision."""
    values = tensor.detach().cpu().to(torch.float64, copy=True)
    if not values.float().isfinite().all():
        raise GlassgramError(f"{name} holds a weight that is not finite in float32. Train again.")
    return np.asarray(values.numpy())
