"""The stages of the pipeline. `signsight.model.pipeline` runs them in order."""
