"""Where a model draws its lines. They suit one set of weights, and travel with them."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

Probability = Annotated[float, Field(gt=0, lt=1, strict=True)]


class Thresholds(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    faint_sighting: Probability = Field(
        default=0.3, description="From this score of the locator, the classifier has a look."
    )
    sure_sighting: Probability = Field(
        default=0.5, description="From this score, it is a sign even if no class fits."
    )
    sure_together: Probability = Field(
        default=0.25, description="A named sign needs this product of score and probability."
    )
    sure_plain: Probability = Field(default=0.8, description="The same for a board or a device.")
    sure_class: Probability = Field(
        default=0.9,
        description="From this probability, a reading needs no second look, and a crop no search.",
    )
    search_pixels: int = Field(
        default=2_100_000,  # A Full HD frame.
        ge=100_000,
        le=9_000_000,
        description="A larger picture is searched at this size.",
    )
