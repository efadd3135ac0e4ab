"""The step from format 2, of release 0.2, to today's. The keys that it lacks have defaults."""

from .contents import Contents

# Its detector stored all the options of the stacked network, always at their defaults.
UNUSED_BY_THE_DETECTOR = [
    "tied",
    "shortcut",
    "masking",
    "sparsity",
    "beta2",
    "transfer_function",
    "optimizer",
    "noisy",
]


def migrate(contents: Contents) -> Contents:
    """The same model, which gives the results that it gave."""
    network = contents.header.get("network", {})
    if network.get("kind") == "MultiNoiseAutoencoder":
        for name in UNUSED_BY_THE_DETECTOR:
            network["arguments"].pop(name, None)
    return contents
