"""Compare a survey with an earlier one, or with OpenStreetMap, and carry reviews over."""
