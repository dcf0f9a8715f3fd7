"""What the classifier and the locator share: layers, the training loop, and ONNX export.

`loop` trains a Keras model, and `export` and `quantize` turn it into ONNX. `parent` and `weights`
go the other way: they read a trained model, so that it can be fine-tuned.
"""
