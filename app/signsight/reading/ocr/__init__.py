"""Optical character recognition with PP-OCRv6 small, by the PaddlePaddle authors (Apache-2.0).

The text detector finds the lines of an image, and the recognizer gives the likely texts of a line.
"""
