"""The constants of training. They were chosen on splits of the training sets in `benchmarks/`."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Recipe:
    batch_size: int = 64
    epochs: int = 5
    min_steps: int = 1_000
    max_steps: int = 25_000
    warm_up: float = 0.05
    filter_deviation: float = 0.004
    filter_rate: float = 1e-3
    head_rate: float = 5e-3
    decay: float = 0.01
    word_rate: float = 0.2
    word_start: float = 1e-5
    word_dropout: float = 0.2
    activation_dropout: float = 0.1
    smoothing: float = 0.2

    def steps(self, n_documents: int, epochs: int | None) -> int:
        """Unless `epochs` is given, little data is seen more often and much data less, but always
        at least once."""
        an_epoch = -(-n_documents // self.batch_size)
        if epochs is not None:
            return epochs * an_epoch
        return max(min(self.epochs * an_epoch, self.max_steps), self.min_steps, an_epoch)

    def pace(self, step: int, steps: int) -> float:
        """The factor on every learning rate: a short linear rise, then a linear fall."""
        return min((step + 1) / (self.warm_up * steps), 1 - step / steps)


RECIPE = Recipe()
