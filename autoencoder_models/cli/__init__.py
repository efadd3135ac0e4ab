"""The commands: parse, read, call an estimator or a predictor, write."""
