"""Train, export and score models for SignSight. This package needs the extra `train`.

`cli` defines the `signsight-train` command. Pictures are decoded and preprocessed by the
`signsight` library itself, so a model is trained on the same pixels that it is served.
"""

# Importing `signsight` turns onnxruntime's telemetry off, which must precede its first import.
import signsight  # noqa: F401
