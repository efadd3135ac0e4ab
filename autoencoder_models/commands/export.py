"""`autoencoder export`: a model that runs without this package."""

from argparse import Namespace

from ..support.files import check_writable
from . import opening
from .terminal import say


def export(options: Namespace) -> None:
    """Write a SavedModel."""
    check_writable(options.output, folder=True)
    model = opening.fitted(opening.open_network(options.model), options.model)
    from ..serving.saved_model import export_saved_model

    signatures = export_saved_model(model, options.output)
    say(f"Wrote a SavedModel with the signatures {', '.join(signatures)} to {options.output}")
