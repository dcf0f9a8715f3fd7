"""Recipes: the hyperparameters of a training run. The TOML files here are the built-in ones."""
