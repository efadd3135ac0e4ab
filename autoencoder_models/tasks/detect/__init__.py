"""The task detect."""
