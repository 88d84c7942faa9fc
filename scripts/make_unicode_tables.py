"""Write the tokeniser's character tables, `src/glassgram/text/unicode.npz`.

The tables are committed so that every Python version splits text alike. Run this with Python 3.13
(Unicode 15.1). Other tables are another tokeniser: raise `TOKENISER_VERSION` with them.
"""

import runpy
import unicodedata
from pathlib import Path

import numpy as np

TEXT = Path(__file__).parents[1] / "src" / "glassgram" / "text"
NAMES = runpy.run_path(str(TEXT / "characters.py"))

UNSPACED = ("CJK ", "HIRAGANA", "KATAKANA", "HALFWIDTH KATAKANA", "IDEOGRAPHIC", "BOPOMOFO", "YI ")
UNSPACED += ("THAI ", "LAO ", "KHMER ", "MYANMAR ", "TAI THAM ", "JAVANESE ", "BALINESE ")
APOSTROPHES = "'‘’ʼ´＇"
PLAIN = dict.fromkeys(APOSTROPHES, "'") | dict.fromkeys("“”„", '"') | dict.fromkeys("‐‑", "-")


def is_invisible(char):
    """Format characters, variation selectors and skin tones change a look, not a word."""
    return (
        unicodedata.category(char) == "Cf"
        or "VARIATION SELECTOR" in unicodedata.name(char, "")
        or "\U0001f3fb" <= char <= "\U0001f3ff"
    )


def kind_of(char):
    category, name = unicodedata.category(char), unicodedata.name(char, "")
    rules = {
        "SPACE": category[0] == "Z" or category == "Cc" or char == "\u200b",
        "JOINER": char == "\u200d",
        "INVISIBLE": is_invisible(char),
        "APOSTROPHE": char in APOSTROPHES,
        "MARK": category[0] == "M" or char in "\uff9e\uff9f",
        "FLAG": name.startswith("REGIONAL INDICATOR"),
        "UNSPACED": category[0] == "L" and name.startswith(UNSPACED),
        "LETTER": category[0] == "L" or category in ("Nd", "Nl"),
        "PUNCTUATION": category[0] == "P" or char in "<>|`^~=",
        "SYMBOL": True,
    }
    return NAMES[next(kind for kind, applies in rules.items() if applies)]


def folded(char):
    if is_invisible(char):
        return ""
    if char in PLAIN:
        return PLAIN[char]
    if unicodedata.category(char) == "Nd":
        return str(unicodedata.digit(char))
    lower = unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", char).casefold())
    # Turkish İ folds to i with a dot above, which no one types.
    return "".join(PLAIN.get(part, part) for part in lower).replace("i\u0307", "i")


def main():
    assert unicodedata.unidata_version == "15.1.0", "run this with Python 3.13"
    chars = [chr(code) for code in range(0x110000)]
    changes = {
        ord(char): fold
        for char in chars
        if (fold := folded(char)) != char or unicodedata.combining(char)
    }
    np.savez_compressed(
        TEXT / "unicode.npz",
        kinds=np.array([kind_of(char) for char in chars], np.uint8),
        changed=np.array(list(changes), np.int32),
        lengths=np.array([len(fold) for fold in changes.values()], np.uint8),
        folds=np.array(
            [
                ord(part) | (NAMES["UNORDERED"] if unicodedata.combining(part) else 0)
                for part in "".join(changes.values())
            ],
            np.int32,
        ),
    )


if __name__ == "__main__":
    main()
