"""Thin wrappers around the ONNX networks, with their pre- and postprocessing."""
