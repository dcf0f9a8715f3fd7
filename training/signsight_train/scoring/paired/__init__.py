"""Compare a new model with an old one on the same pictures.

`baseline` gives both models one list of classes. `changes` pairs their answers sign by sign, and
`significance` tells a real difference from chance. `comparison` decides whether the new model has
regressed, for which it also asks `opposites`. `unlabelled` lists changes where no truth is known.
"""
