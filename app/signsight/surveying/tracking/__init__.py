"""Link the detections of each sign across frames, and estimate how the camera moved."""
