"""The scikit-learn estimators: data goes in, and comes out, in the user's units."""
