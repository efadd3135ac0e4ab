"""What the user's values mean: decided once, at `fit`, then printed and saved. No TensorFlow."""
