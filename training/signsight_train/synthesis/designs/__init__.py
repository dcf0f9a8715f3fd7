"""Variants of official sign designs, as other manufacturers and countries might draw them.

`design` varies one drawing. It uses `arrows`, `plates` and `paint` for other arrows, wordings and
colours. `figures` typesets numbers, and `sketches` draws classes that have no official drawing.
"""
