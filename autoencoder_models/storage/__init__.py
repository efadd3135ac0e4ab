"""The model file, and the step from its first format. Nothing here knows a network."""
