"""Compare a survey with an earlier one or with OpenStreetMap, and carry reviews over.

`previous` reads the earlier inventory before the scan. After the scan, `reconcile` pairs its signs
with the new ones (`matching`), labels the `changes` and applies the reviewer's `decisions`.
"""
