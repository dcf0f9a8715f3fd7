"""Train the classifier, the network that names the sign in a crop.

`trainer` runs the training. `examples` mixes each batch from photos, synthetic signs (`drawn`),
`negatives` and a parent model's classes (`replay`). `calibration` then scales the probabilities.
"""
