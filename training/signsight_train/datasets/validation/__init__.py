"""Choose validation pictures so that none has a near-duplicate in the training set."""
