"""Training hyperparameters, chosen on splits of the training sets in `benchmarks/`."""

import math
from dataclasses import dataclass, replace

from glassgram.model.tasks.base import Task

# From few to many.
_DOCUMENTS, _OUTPUTS, _TOKENS = (750, 3_000), (7, 24), (1_000_000, 2_200_000)
_LENGTH = 25, 100  # Tokens a document.
_MANY_DOCUMENTS, _MAX_BATCH_RATIO = 10_000, 2
_MAX_STEP_RATIO, _TABLE_STEPS = 4, 4
MOST_FILTERS, _FILTERS_A_CHOICE = 128, 32  # Of each width.


@dataclass(frozen=True)
class Recipe:
    batch_size: int = 64
    epochs: float = 4
    min_steps: int = 700
    max_steps: int = 25_000
    rate_steps: int = 0  # The run that the rates are for, if it is longer than `steps` gives.
    size_power: float = 0.5  # The rates go with a small network's size to the minus this power.
    table_steps: int = 1  # For how many a common word's row of the table is used.
    warm_up: float = 0.05
    filter_deviation: float = 0.002
    filter_rate: float = 4e-4
    bias_rate: float = 5e-3
    head_rate: float = 2e-3
    decay: float = 0.01
    word_rate: float = 0.2
    word_start: float = 1e-6
    word_dropout: float = 0.1
    multilabel_word_dropout: float = 0.02
    smoothing: float = 0.2
    balance: float = 0.5  # A class's weight goes with its rarity to this power.
    activation_l1: float = 0.02  # For a linear head, unless it is given.
    topic_share: float = 0.375  # Of the word vectors' dimensions.
    topic_deviation: float = 0.8
    adversarial_epsilon: float = 0.0  # The L2 norm of one document's perturbation.
    held_out_lr_factor: float = 0.3  # Of the run that adds the held-out rows.

    def adapt(
        self, documents: int, tokens: int, outputs: int, pretrained: bool, counted: bool = False
    ) -> "Recipe":
        """Every setting moves smoothly with the sizes, between those that suit their extremes.
        `counted` says that `filters_beside_counts` chose the network's size."""
        enough = _ramp(documents, *_DOCUMENTS)
        many = enough * _ramp(outputs, *_OUTPUTS)
        # A middling amount of text is easily memorised, which adversarial training prevents. With
        # pretrained vectors, small steps are as accurate and make reasons steadier across seeds.
        middling = (enough - many) * (1 - _ramp(tokens, *_TOKENS))
        gentle = middling if pretrained else 0.0
        # A few documents are soon learned, and show little of any topics.
        few_steps = min(max(0.3 * documents, 100), 400)
        min_steps = few_steps + enough * (self.min_steps - few_steps) + 100 * gentle
        # A step's cost goes with its different words, so a large batch is cheap for each document.
        # The network learns a little less from it, which only the counting term makes up for.
        ample = min(_ramp(tokens, *_TOKENS), _ramp(documents, _DOCUMENTS[1], _MANY_DOCUMENTS))
        larger = _MAX_BATCH_RATIO ** (ample * counted)
        return replace(
            self,
            batch_size=round(self.batch_size * larger),
            epochs=self.epochs * 2**many,
            min_steps=round(min_steps / larger),
            max_steps=round(self.max_steps / larger),
            rate_steps=round(400 / larger),
            filter_rate=self.filter_rate * 2.5**many / 3**gentle * larger**0.5,
            size_power=self.size_power * (enough if counted else 1),
            # An adversarial step needs the table of the very vectors that it has moved.
            table_steps=_TABLE_STEPS if ample > 0 and not middling else 1,
            head_rate=self.head_rate * larger**0.5,
            word_rate=self.word_rate / 4**gentle * larger**0.5,
            topic_deviation=0.5 + enough * (self.topic_deviation - 0.5),
            adversarial_epsilon=middling,
            # A long text offers each filter more chances to fire on noise.
            activation_l1=self.activation_l1 / 4 ** (1 - _ramp(tokens // documents, *_LENGTH)),
        )

    def scale(self, dimension: int, n_filters: int, step_ratio: float) -> "Recipe":
        """The rates are for the default network and number of steps. A smaller network, or a run
        that is `step_ratio` times shorter, needs larger steps to get as far."""
        boost = (
            min(max(step_ratio, 1), _MAX_STEP_RATIO) ** 0.5
            * min(max(384 / n_filters, 1), _MAX_STEP_RATIO) ** self.size_power
        )
        return replace(
            self,
            filter_rate=self.filter_rate * boost * (256 / dimension) ** 0.5,
            head_rate=self.head_rate * boost,
            word_rate=self.word_rate * boost,
        )

    def steps(self, n_documents: int, epochs: int | None) -> int:
        """Unless `epochs` is given, little data is seen more often and much data less, but always
        at least once."""
        an_epoch = -(-n_documents // self.batch_size)
        if epochs is not None:
            return epochs * an_epoch
        return max(min(round(self.epochs * an_epoch), self.max_steps), self.min_steps, an_epoch)

    def lr_factor(self, step: int, steps: int) -> float:
        """The factor on every learning rate: linear warm-up, then linear decay."""
        return min((step + 1) / (self.warm_up * steps), 1 - step / steps)


def filters_beside_counts(task: Task) -> int:
    """Of each width. The counting term does much of the work, so few classes need few filters."""
    choices = task.n_outputs if task.multilabel else len(task.classes) - 1
    return min(_FILTERS_A_CHOICE * choices, MOST_FILTERS)


def _ramp(size: int, low: int, high: int) -> float:
    """0 up to `low` and 1 from `high`, and between them linear in the size's logarithm."""
    return math.log(min(max(size, low), high) / low) / math.log(high / low)


RECIPE = Recipe()
# For a head alone, over filters that stay as they are.
HEAD_RECIPE = replace(RECIPE, min_steps=1_000, head_rate=5e-3)
