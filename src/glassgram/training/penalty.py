"""Penalties on the head's weights, and pruning the units that they switch off."""

from dataclasses import dataclass

import numpy as np

from glassgram.model.heads import Layer, NetworkHead

SIDES = ("input", "output", "both")
# A unit is off if it moves the next layer by less than this share of what the strongest unit does.
_NEGLIGIBLE = 0.02


@dataclass(frozen=True)
class Penalty:
    """l1·Σ|w| + l2·Σw² on the head's weights, and `activations` × a document's Σ_j |w_j·θ_j|,
    added to the mean loss."""

    l1: float = 0.0
    l2: float = 0.0
    side: str = "both"
    activations: float = 0.0

    def on_layer(self, depth: int, n_layers: int) -> "Penalty":
        """The output side is the last layer, and the input side every other. A linear head's one
        layer is on both."""
        side = "output" if depth == n_layers - 1 else "input"
        return self if n_layers == 1 or self.side in (side, "both") else NO_PENALTY


NO_PENALTY = Penalty()


def prune(head: NetworkHead, activations: np.ndarray, most: int | None = None) -> NetworkHead:
    """The head without its switched-off units, and with at most `most` in each hidden layer.

    A unit that hardly matters still flips on and off, which multiplies the regions. Its mean output
    goes into the next layer's bias.
    """
    values, layers = head.forward(activations), list(head.layers)
    for depth in reversed(range(1, len(layers))):
        below, above, outputs = layers[depth - 1], layers[depth], values[depth]
        effect = outputs.std(axis=0) * np.sqrt((above.weights**2).sum(axis=0))
        count = max(1, np.count_nonzero(effect > _NEGLIGIBLE * effect.max()))
        kept = np.zeros(len(effect), bool)
        kept[np.argsort(-effect, kind="stable")[: min(count, most or count)]] = True
        folded = (above.weights * outputs.mean(axis=0))[:, ~kept].sum(axis=1)
        layers[depth] = Layer(np.ascontiguousarray(above.weights[:, kept]), above.biases + folded)
        layers[depth - 1] = Layer(below.weights[kept], below.biases[kept])
    return NetworkHead(tuple(layers))
