"""The task impute."""
