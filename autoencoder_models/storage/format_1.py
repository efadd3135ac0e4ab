"""The step from format 1, of release 0.1, to today's. No other module knows the old keys."""

from .contents import Contents


def migrated(old: Contents) -> Contents:
    """The same model, which gives the results that it gave."""
    network = {"kind": old.header["kind"], "arguments": old.header["arguments"]}
    return Contents({"network": network, "metadata": old.header["metadata"]}, old.arrays)
