"""The task denoise."""
