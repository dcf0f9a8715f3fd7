"""Readers for the public data sets (GTSRB, GTSDB, GTSIGN-220, CIFAR-100) in their own layouts."""
