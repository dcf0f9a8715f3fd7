"""Read what a sign says beyond its class: figures, hours, words, arrows and symbols.

Each reader takes an RGB crop of one sign and returns a `Finding`. It rectifies the sign's face,
runs OCR on its lines, and lets a grammar decide what the likely texts mean.
"""
