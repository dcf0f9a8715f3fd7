"""onnxruntime's wheels report to Microsoft by default, and keep a device id in the home folder."""

import os
import sys

_SWITCH = "ORT_DISABLE_TELEMETRY"  # onnxruntime reads it once, as it is imported.


def turn_off_telemetry() -> None:
    """Unless the user has chosen. Child processes inherit the switch."""
    if os.environ.get(_SWITCH):
        return
    os.environ[_SWITCH] = "1"
    if onnxruntime := sys.modules.get("onnxruntime"):  # Too late for the id, but not for events.
        onnxruntime.disable_telemetry_events()
