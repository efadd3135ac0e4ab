"""How an imputer does on each column, beside the column's mean or commonest label."""

import numpy as np

from ...schema.base import Encoded
from ...schema.names import MAX_NAMES_SHOWN, on_one_line
from ..report import Report
from .estimator import AutoencoderImputer

MAX_NAME_LETTERS = 40


def report(imputer: AutoencoderImputer, data: Encoded) -> Report:
    """A table of the errors that were found in training."""
    names, errors = imputer.schema_.names, np.array(imputer.run_.column_errors)
    if not errors.size:
        return
    _, held_out = imputer.run_.split(data.values)
    width = min(max(map(len, names)), MAX_NAME_LETTERS)
    until = f" until epoch {imputer.run_.validated_at}" if imputer.run_.validated_at else ""
    rows = f"{len(held_out):,} rows held out{until}"
    yield f"Error on masked cells of {rows} (root mean square, or share wrong):"
    yield f"  {'':{width}}  autoencoder  mean or commonest"
    for name, (ours, baseline) in zip(names[:MAX_NAMES_SHOWN], errors, strict=False):
        yield f"  {on_one_line(name)[:width]:{width}}  {ours:11.4g}  {baseline:17.4g}"
    ours, baseline = errors[errors[:, 1] > 0].T
    if len(baseline):
        yield f"  On average, {np.mean(ours / baseline):.2f} of the mean's error"
