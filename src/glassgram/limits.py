"""Sizes past which input is refused at once. `docs/limits.md` states them for users."""

DOCUMENT_BYTES = 32 * 2**20
PATTERN_SECONDS = 2.0  # For one document, and again for each million characters of it.
CLASSES = 5_000
WIDTH = 64
FILTERS = 16_384
SLOTS = 65_536
DIMENSION = 4_096
HIDDEN_UNITS = 4_096
COUNT_WEIGHTS = 4_000_000  # Features × outputs of the counting term.
WORDS = 5_000_000
VOCABULARY_BYTES = 2**30
TABLE_ENTRIES = 2**32  # Words × slots.
# Two such numbers, multiplied and summed over the widest window, still fit float32.
MAGNITUDE = 1e12
SCORE = 1e150
FIELDS = 32  # Text columns.
REASONS = 100  # For each decision.
REQUEST_BYTES = 8 * 2**20
REQUEST_TEXTS = 1_000
