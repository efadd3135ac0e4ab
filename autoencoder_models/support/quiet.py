"""TensorFlow without its start-up chatter, unless the user has set its log level."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

LOG_LEVEL, FATAL_ONLY = "TF_CPP_MIN_LOG_LEVEL", "3"
STDERR = 2

# TensorFlow reads the level as it is imported, and this module is imported with the package.
is_quiet = os.environ.setdefault(LOG_LEVEL, FATAL_ONLY) == FATAL_ONLY


@contextmanager
def muted_stderr() -> Iterator[None]:
    """For the lines that TensorFlow writes whatever the level, or if it was imported before this package."""
    if not is_quiet or sys.__stderr__ is None:
        yield
        return
    sys.__stderr__.flush()
    stderr = os.dup(STDERR)
    try:
        with open(os.devnull, "w") as nowhere:
            os.dup2(nowhere.fileno(), STDERR)
            yield
    finally:
        os.dup2(stderr, STDERR)
        os.close(stderr)


def import_tensorflow_quietly() -> None:
    """Call before importing a module that imports TensorFlow."""
    if "tensorflow" in sys.modules:
        return
    with muted_stderr():
        import tensorflow
    if is_quiet:
        tensorflow.get_logger().setLevel("ERROR")
