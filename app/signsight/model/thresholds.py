"""Where a model draws its lines. They suit one set of weights, and travel with them."""

from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, model_validator

from signsight.primitives.arrays import logit

Probability = Annotated[float, Field(gt=0, lt=1, strict=True)]

_SURE = 0.997  # The usual confidence in a sign that is plain to see.
_RELEASED_NAMES = {
    "faint_sighting": "min_proposal",
    "sure_sighting": "min_objectness",
    "sure_class": "sure_confidence",
}


class Gate(BaseModel):
    """A logistic regression: how likely a box holds the sign that the classifier sees in it.

    Its inputs are the log-odds of the locator's objectness and of the classifier's confidence. The
    second counts more as the box fills more of the picture, which is then likelier a crop.
    """

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    objectness_weight: float = Field(default=1.6, ge=0)
    confidence_weight: float = Field(default=0.4, ge=0)
    close_up_weight: float = Field(default=1.5, ge=0)
    bias: float = -1.0

    @classmethod
    def opening_at(cls, objectness: float) -> "Gate":
        """The usual gate, moved so that a sure classifier needs this objectness."""
        usual = cls()
        evidence = usual.objectness_weight * logit(objectness)
        return cls(bias=-float(evidence + usual.confidence_weight * logit(_SURE)))


class Thresholds(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    search_pixels: int = Field(
        default=2_100_000,  # A Full HD frame.
        ge=100_000,
        le=9_000_000,
        description="A larger picture is searched at this size.",
    )
    proposal_scale: float = Field(
        default=1,
        ge=0.25,
        le=1,
        description="Of that size: a locator that learned tiny signs proposes them from afar.",
    )
    min_proposal: Probability = Field(
        default=0.3, description="From this score of the locator, a box gets a closer look."
    )
    min_objectness: Probability = Field(
        default=0.5, description="From this score, it is a sign even if no class fits."
    )
    gate: Gate = Gate()
    sure_confidence: Probability = Field(
        default=0.9, description="From this probability, a small picture needs no search."
    )
    foreign_odds: float = Field(
        default=0.05,
        ge=0,
        le=1,
        description='The share of other countries\' classes that counts for "none of these".',
    )

    @model_validator(mode="before")
    @classmethod
    def _migrated(cls, given: Any) -> Any:
        """Format 2 and its recipes have other names, and two limits in place of the gate."""
        if not isinstance(given, dict):
            return given
        values = {_RELEASED_NAMES.get(key, key): value for key, value in given.items()}
        values.pop("sure_plain", None)
        if isinstance(limit := values.get("sure_together"), float) and 0 < limit < 1:
            values["gate"] = Gate.opening_at(values.pop("sure_together"))
        return values
