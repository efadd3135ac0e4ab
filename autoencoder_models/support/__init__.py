"""Small helpers that every layer uses: checks of settings, safe writing, rows in chunks."""
