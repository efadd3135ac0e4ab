"""PNG writers, tile grids and plots. Nothing here imports TensorFlow or needs a display."""
