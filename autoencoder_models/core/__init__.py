"""What all models share: graph and session, the training loop, the model file."""
