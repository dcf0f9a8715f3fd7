"""Find the English texts that a page looks up with web/language/texts.js."""

import json
import re
from html.parser import HTMLParser

TEXT_ATTRIBUTES = {"alt", "aria-label", "placeholder", "title"}
VOID_ELEMENTS = {"br", "col", "hr", "img", "input", "link", "meta", "source"}
# Matches a call of `t` or `plural`. The group is its first argument, if that is a string literal.
# Babel's own extractor overlooks a call among the arguments of another.
CALL = re.compile(r'(?<!function )\b(?:t|plural)\(\s*("(?:[^"\\]|\\.)*")?')


def source_texts(folder):
    """The texts of all HTML and JavaScript below a folder. One with a plural is its singular."""
    return {
        *(text for file in folder.rglob("*.html") for text in html_texts(file)),
        *(text for file in folder.rglob("*.js") for text in script_texts(file)),
    }


def script_texts(file):
    literals = CALL.findall(file.read_text("utf-8"))
    assert all(literals) or file.name == "texts.js", f"{file} looks up a text that is no literal"
    return [json.loads(literal) for literal in literals if literal]


def html_texts(file):
    parser = _Texts()
    parser.feed(file.read_text("utf-8"))
    return [" ".join(text.split()) for text in parser.found if re.search(r"[^\W\d]", text)]


class _Texts(HTMLParser):
    def __init__(self):
        super().__init__()
        self.found = []
        self._is_translated = [True]  # An entry for each open element.

    def handle_starttag(self, tag, attrs):
        is_exempt = tag in ("script", "style") or ("translate", "no") in attrs
        is_translated = self._is_translated[-1] and not is_exempt
        if is_translated:
            self.found += [value for name, value in attrs if name in TEXT_ATTRIBUTES]
        if tag not in VOID_ELEMENTS:
            self._is_translated.append(is_translated)

    def handle_endtag(self, tag):
        if tag not in VOID_ELEMENTS:
            self._is_translated.pop()

    def handle_data(self, data):
        if self._is_translated[-1]:
            self.found.append(data)
