"""What stands between each token and the one before: a sentence's end, a clause's, or less."""

import numpy as np

from glassgram.data.texts import Texts
from glassgram.runtime.jit import inlined, kernel
from glassgram.text import word_classes as w
from glassgram.text.characters import LETTER, PUNCTUATION, UNSPACED
from glassgram.text.tokeniser import Tokens

# From the strongest boundary to the weakest. "|" marks the place.
SENTENCE = 0
CONTRAST = 1  # "slow | but good"
PAUSE = 2  # "slow, | cold"
CLAUSE = 3  # "it was slow | and we left"
ASIDE = 4  # "the soup | (pea)", "the soup, | which", "it was slow | we left"
SUBORDINATE = 5  # "we left | when"
SUBJECT = 6  # "the soup | we ordered"
COORDINATE = 7  # "took the order | and left"
PHRASE = 8  # "we waited | for an hour"
OBJECT = 9  # "we ordered | the soup", "the soup | was cold"
WORD = 10  # "credit | card"
DANGLING = 11  # "the | soup"
JOINED = 12  # "top-|up"

_JOINS = w.CONTRAST | w.OPENER | w.COORDINATOR | w.ALTERNATIVE | w.SUBORDINATOR
_VERB_OR_JOIN = _JOINS | w.AUXILIARY
_AFTER_VERB = w.DETERMINER | w.OBJECT | w.PREPOSITION | w.NEGATION | w.MODIFIER | w.SUFFIX
_NEEDS_MORE = _JOINS | w.PREPOSITION | w.AUXILIARY | w.MODIFIER
_PAUSES = w.PERIOD | w.STOP | w.COMMA | w.COLON | w.HYPHEN | w.DASH | w.CLOSING
_EMOJI_BYTES = 4


def find_boundaries(texts: Texts, tokens: Tokens, bits: np.ndarray) -> np.ndarray:
    """The boundary before each token. Between two words, only one place can be a boundary."""
    out = np.full(len(bits), JOINED, np.uint8)
    _find(texts.data, texts.offsets, tokens.offsets, *tokens[1:4], bits, out)
    return out


@inlined
def dangles(bits: int) -> bool:
    """Whether a phrase that ends on this word is unfinished."""
    return (bits & _NEEDS_MORE != 0) | (
        (bits & (w.DETERMINER | w.SUBJECT) != 0) & (bits & w.OBJECT == 0)
    )


@inlined
def _starts_clause(bits: np.ndarray, word: int, end: int) -> bool:
    """Whether a subject stands here: a pronoun, or a few words like "the soup" before a verb."""
    if word >= end:
        return False
    if bits[word] & w.SUBJECT and not bits[word] & w.OBJECT:
        return True
    if bits[word] & (w.SUBJECT | w.DETERMINER):
        for token in range(word + 1, min(word + (4 if bits[word] & w.DETERMINER else 2), end)):
            if bits[token] & (w.FUNCTION_WORD | w.SEPARATOR):
                return bits[token] & (w.AUXILIARY | w.NEGATION) != 0
    return False


@inlined
def _between_words(bits: np.ndarray, begin: int, previous: int, word: int, end: int) -> int:
    """The boundary between two words of the document from `begin` to `end`, by their classes."""
    left, right = bits[previous], bits[word]
    if right & w.CONTRAST and not left & _JOINS:
        return CONTRAST
    if dangles(left) or left & w.NEGATION or right & (w.SUFFIX | w.PARTICLE):
        return DANGLING
    if right & w.OPENER and not right & w.SUBORDINATOR:
        return CONTRAST
    if right & w.COORDINATOR:
        after = word + 1 + (word + 1 < end and bits[word + 1] & w.CONTINUES != 0)
        if _starts_clause(bits, after, end) or (after < end and bits[after] & _VERB_OR_JOIN):
            return CLAUSE
    if right & w.SUBORDINATOR:
        return SUBORDINATE
    if right & (w.SUBJECT | w.DETERMINER) and _starts_clause(bits, word, end):
        complete = previous > begin and bits[previous - 1] & (w.AUXILIARY | w.MODIFIER)
        return ASIDE if complete else SUBJECT
    if right & (w.COORDINATOR | w.ALTERNATIVE) and not right & w.MODIFIER:
        # An object after the next word shows that it is a verb, unlike in "fish and chips".
        verb = word + 2 < end and (bits[word + 1] | bits[word + 2]) & _AFTER_VERB
        return COORDINATE if verb else OBJECT
    if (right & w.PREPOSITION and not right & w.NEGATION) or left & w.PARTICLE:
        return PHRASE
    return OBJECT if right & (w.DETERMINER | w.AUXILIARY | w.PREPOSITION) else WORD


@inlined
def _ends_sentence(
    marks: int, count: int, spaced: bool, short: bool, right: int, after: int
) -> bool:
    """Whether `count` marks between two words end a sentence. `short` says that the first word is
    an initial or an abbreviation; `right` and `after` are the second's classes and first byte."""
    if marks & w.STOP or not marks & w.PERIOD:
        return marks & w.STOP != 0
    capital, function = not (48 <= after <= 57 or 97 <= after <= 122), right & w.FUNCTION_WORD != 0
    if short and count < 3:
        return spaced and capital and function
    return spaced or count > 1 or capital or function  # Otherwise as in 3.5 or example.com.


@inlined
def _at_pause(bits: np.ndarray, begin: int, previous: int, word: int, end: int) -> int:
    """The boundary at a comma, colon or dash."""
    left, right = bits[previous], bits[word]
    if right & (w.CONTRAST | w.OPENER) and not right & w.SUBORDINATOR:
        return CONTRAST
    if left & (_JOINS | w.MODIFIER) or (left & w.DETERMINER and dangles(left)):
        return DANGLING
    if right & (w.SUBORDINATOR | w.ALTERNATIVE):
        return ASIDE
    # Between two adjectives, as in "a hot, tasty soup".
    opened = previous > begin and bits[previous - 1] & w.DETERMINER and bits[word - 1] & w.COMMA
    listed = word + 1 < end and not (right | bits[word + 1]) & (w.FUNCTION_WORD | w.SEPARATOR)
    return OBJECT if opened and listed else PAUSE


@inlined
def _between(
    data: np.ndarray, starts: np.ndarray, ends: np.ndarray, kinds: np.ndarray, bits: np.ndarray,
    begin: int, previous: int, word: int, end: int, marks: int, spaced: bool,
) -> int:  # fmt: skip
    """The boundary between two words, given the `marks` between them. `data` is their document."""
    left, before, after = bits[previous], data[ends[previous] - 1], data[starts[word]]
    size, count, wide = ends[previous] - starts[previous], word - previous - 1, after >= 0xE0
    if marks and (spaced or not (48 <= before <= 57 and 48 <= after <= 57 and count == 1)):
        initial = size == 1 and 97 <= before | 32 <= 122 and not left & w.SUBJECT
        short = initial or left & w.ABBREVIATION != 0
        if _ends_sentence(marks, count, spaced, short, bits[word], after):
            return SENTENCE
        if marks & (w.COMMA | w.DASH) or (
            marks & (w.COLON | w.HYPHEN) and (spaced or wide or count == 2)
        ):
            return _at_pause(bits, begin, previous, word, end)
        if marks & w.BRACKET and (spaced or wide):
            return DANGLING if dangles(left) else ASIDE
    if not (spaced or kinds[previous] == UNSPACED or kinds[word] == UNSPACED):
        return JOINED
    kind = _between_words(bits, begin, previous, word, end)
    if spaced and kinds[previous] == kinds[word] == UNSPACED and not left & w.NEGATION:
        return min(kind, PAUSE)
    emoji = kinds[previous] > UNSPACED and size >= _EMOJI_BYTES
    return min(kind, ASIDE) if emoji and kinds[word] == LETTER else kind


@kernel
def _find(
    data: np.ndarray, text_offsets: np.ndarray, offsets: np.ndarray,
    starts: np.ndarray, ends: np.ndarray, kinds: np.ndarray, bits: np.ndarray, out: np.ndarray,
) -> None:  # fmt: skip
    for document in range(len(offsets) - 1):
        begin, end, text = offsets[document], offsets[document + 1], data[text_offsets[document] :]
        previous = begin - 1
        for word in range(begin, end):
            own = bits[word]
            if own & w.SEPARATOR or (kinds[word] >= PUNCTUATION and not own & w.COORDINATOR):
                continue
            if previous >= begin and not own & w.CONTINUES:
                marks, place, placed, spaced, lines = own & 0, previous + 1, False, False, 0
                # The place is the first space after the last mark that ends something.
                for token in range(previous + 1, word + 1):
                    gap = starts[token] > ends[token - 1]
                    if gap and not placed:
                        place, placed = token, True
                    if bits[token] & _PAUSES:
                        place, placed = token + 1, False
                    marks, spaced = marks | bits[token] & w.SEPARATOR, spaced | gap
                for at in range(ends[previous], starts[word]):
                    lines += text[at] == 10
                kind = _between(
                    text, starts, ends, kinds, bits, begin, previous, word, end, marks, spaced
                )
                # One line break may be only where a long line was wrapped.
                wrapped = kind >= DANGLING or 97 <= text[starts[word]] <= 122
                out[place] = SENTENCE if lines > wrapped else kind
            previous = word
        if begin < end:
            out[begin] = SENTENCE
