"""Choose the user's language, and look up texts in it.

The source texts are English. Their translations are gettext catalogues, one for each language and
domain, in locales/<language>/<domain>.po. docs/reference/languages.md lists the domains.
"""

from signsight.translation.catalogues import messages, translations
from signsight.translation.languages import ENGLISH, LANGUAGES, checked_language, negotiated

__all__ = ["ENGLISH", "LANGUAGES", "checked_language", "messages", "negotiated", "translations"]
