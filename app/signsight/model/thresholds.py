"""Detection and confidence thresholds.

They are calibrated for one set of weights, and are stored with those weights in model.json.
"""

from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, model_validator

from signsight.model.migrations import current_thresholds

Probability = Annotated[float, Field(gt=0, lt=1, strict=True)]


class Gate(BaseModel):
    """A logistic regression for the probability that a box really holds the sign it is classed as.

    Its inputs are the log-odds of the locator's objectness and of the classifier's confidence.
    `close_up_weight` adds to the confidence's weight as the box fills more of the picture, since
    such a picture is probably a crop that a client has cut around a sign.
    """

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    objectness_weight: float = Field(default=1.6, ge=0)
    confidence_weight: float = Field(default=0.4, ge=0)
    close_up_weight: float = Field(default=1.5, ge=0)
    bias: float = -1.0


class Thresholds(BaseModel):
    """The numbers by which a model searches a picture, and accepts or rejects a box."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    search_pixels: int = Field(
        default=2_100_000,  # The default is the number of pixels in a Full HD frame.
        ge=100_000,
        le=9_000_000,
        description="A picture with more pixels is shrunk to this many for the search.",
    )
    proposal_scale: float = Field(
        default=1,
        ge=0.25,
        le=1,
        description="The proposal network sees that picture shrunk again by this factor.",
    )
    min_proposal: Probability = Field(
        default=0.3,
        description="From this score of the proposal network on, a box goes to the refiner.",
    )
    min_objectness: Probability = Field(
        default=0.5,
        description="From this objectness on, a box is listed as a sign even if no class fits.",
    )
    gate: Gate = Gate()
    sure_confidence: Probability = Field(
        default=0.9,
        description="From this probability on, a small picture is not searched for signs.",
    )
    foreign_odds: float = Field(
        default=0.05,
        ge=0,
        le=1,
        description='The fraction of foreign classes\' probability that goes to "none of these".',
    )

    @model_validator(mode="before")
    @classmethod
    def _migrated(cls, given: Any) -> Any:
        """Accept the thresholds of older model folders and recipes."""
        if not isinstance(given, dict):
            return given
        return current_thresholds(given, Gate().objectness_weight, Gate().confidence_weight)
