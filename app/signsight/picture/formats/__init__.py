"""One reader for each image format.

A reader parses the header first, so that limits can be checked before any pixel is decoded.
"""
