"""The `signsight` command: `predict`, `survey` and `serve`."""
