"""The commands, installed as `autoencoder_models.scripts`."""
