"""The four MNIST files, installed as `autoencoder_models.mnist_data`."""
