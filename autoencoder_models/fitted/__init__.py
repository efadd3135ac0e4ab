"""The fitted model: a network, a schema and a threshold, which answer in the user's units."""
