"""Image files and folders, at their full depth."""
