"""Turn off onnxruntime's telemetry.

By default its wheels report to Microsoft, and store a device id in the user's home folder.
"""

import os
import sys

# onnxruntime reads this environment variable once, when it is imported.
_DISABLE_VARIABLE = "ORT_DISABLE_TELEMETRY"


def turn_off_telemetry() -> None:
    """Disable the telemetry in this process and its children, unless the user set the variable."""
    if os.environ.get(_DISABLE_VARIABLE):
        return
    os.environ[_DISABLE_VARIABLE] = "1"
    # If onnxruntime is imported already, it has stored its id, but its events can be stopped.
    if onnxruntime := sys.modules.get("onnxruntime"):
        onnxruntime.disable_telemetry_events()
