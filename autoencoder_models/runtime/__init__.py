"""A fitted model in use: the predictor, its TensorFlow and ONNX back ends, and export."""
