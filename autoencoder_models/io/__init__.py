"""Files in and out: tables, images, arrays, MNIST and the model file. No TensorFlow."""
