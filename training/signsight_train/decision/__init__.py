"""Fit the thresholds that turn the locator's and the classifier's scores into an answer.

`examples` runs a model on validation pictures and judges each candidate box. `fit` fits the gate
and the objectness threshold of the pipeline's stage `decide` to those results.
"""
