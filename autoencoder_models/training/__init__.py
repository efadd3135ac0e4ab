"""Networks and how they train: session, fast loop, batches, noise, optimizers, layers. No units or tasks."""
