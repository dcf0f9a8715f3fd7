"""Compare texts by their letters and digits alone.

Plates differ in letter case, spacing and punctuation, and capitals or blur often lose accents.
"""

import string
import unicodedata

KEY_ALPHABET = " " + string.digits + string.ascii_lowercase  # The space stands for the CTC blank.

_WITHOUT_STROKES = str.maketrans("łøæ", "loa")  # Unicode does not split these into base and accent.


def without_accents(text: str) -> str:
    """Return the text in lower case and without accents."""
    decomposed = unicodedata.normalize("NFKD", text.lower().translate(_WITHOUT_STROKES))
    return "".join(char for char in decomposed if not unicodedata.combining(char)).replace("ß", "s")


def lookup_key(text: str) -> str:
    """Return only the letters and digits of the text, in lower case and without accents."""
    return "".join(char for char in without_accents(text) if char in KEY_ALPHABET[1:])
