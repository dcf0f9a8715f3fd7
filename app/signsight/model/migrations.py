"""Read what older releases wrote into model folders and training recipes.

Format 1 has no thresholds and needs no change. Format 2 and its recipes have other names for the
thresholds, and two limits in place of the gate. Neither format stores the meaning of a class, so
`catalogue.meaning_of` looks that up by its German code.
"""

from typing import Any

from signsight.primitives.arrays import logit

# The first format whose version is computed from the folder's contents. An older folder keeps the
# version that it states, since clients may have stored that.
FIRST_FORMAT_WITH_COMPUTED_VERSION = 3

_RENAMED_THRESHOLDS = {
    "faint_sighting": "min_proposal",
    "sure_sighting": "min_objectness",
    "sure_class": "sure_confidence",
}
# The classifier's usual probability for a sign that is plain to see. It is assumed when an old
# model's objectness threshold is converted to the bias of the logistic sign-or-not gate.
_TYPICAL_CONFIDENCE = 0.997


def current_thresholds(
    stored: dict[str, Any], objectness_weight: float, confidence_weight: float
) -> dict[str, Any]:
    """Return stored thresholds under today's names.

    Format 2's `sure_together` was the objectness from which a surely classified box was a sign. It
    becomes the bias at which a gate with these two weights opens at the same objectness.
    """
    values = {_RENAMED_THRESHOLDS.get(key, key): value for key, value in stored.items()}
    values.pop("sure_plain", None)
    if isinstance(limit := values.get("sure_together"), float) and 0 < limit < 1:
        del values["sure_together"]
        evidence = objectness_weight * logit(limit) + confidence_weight * logit(_TYPICAL_CONFIDENCE)
        values["gate"] = {"bias": -float(evidence)}
    return values
