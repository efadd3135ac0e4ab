"""Files to rows and back. Nothing here imports TensorFlow."""
