"""What noise an image has, told from that image alone. No TensorFlow."""
