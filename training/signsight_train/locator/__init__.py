"""Train the locator: the sign detector, made of a proposal network and a refiner.

`fit` trains both networks on real and synthetic images (`examples`), and `tuning` fine-tunes them
on a user's bounding boxes. `targets` and `network` define what they learn.
"""
