"""The work behind the scripts."""
