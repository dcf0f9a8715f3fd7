"""Train, export and score models for SignSight. Needs the extra `train`."""

import signsight  # noqa: F401  It turns telemetry off before anything imports onnxruntime.
