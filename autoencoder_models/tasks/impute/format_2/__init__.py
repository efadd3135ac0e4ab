"""The imputer of release 0.2, which gives one value for a cell. Its files open, apply and train on."""
