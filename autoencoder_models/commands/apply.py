"""`autoencoder encode`, `decode`, `denoise`, `score` and `export`: any model file, applied to data."""

from argparse import Namespace
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from ..data import inputs, outputs
from ..data.inputs import Data, Form
from ..pictures.writers import to_bytes
from ..scaled import FLAGGED_SHARE, ScaledModel
from ..support.files import check_writable
from ..support.rows import chunks, finite_float32
from .terminal import open_model, progress

WORST_DRAWN = 8


def encode(options: Namespace) -> None:
    kind = outputs.kind_of(options.output, ["npy", "csv"])
    scaled, data = _open(options)
    output, codes = Path(options.output), _each_chunk(options, data, scaled, scaled.encode)
    if kind == "npy":
        outputs.write_npy(output, len(data.rows), codes)
    else:
        outputs.write_csv(output, codes, _code_names(scaled), _carried(data))
    print(f"Wrote {len(data.rows):,} codes of {scaled.model.n_hidden} numbers to {output}")


def decode(options: Namespace) -> None:
    kind = outputs.kind_of(options.output, ["npy", "csv", "folder"])
    scaled, codes = _open(options, codes=True)
    form = Form.of(scaled.model)
    files = None
    if form.picture_shape and codes.carried is not None and "file" in codes.carried:
        files = codes.carried.pop("file").tolist()
    like = replace(codes, form=form, files=files, column_order=["", *(form.table_columns or [])])
    dtype = np.float64 if form.columns else np.float32
    rows = _each_chunk(options, codes, scaled, lambda part: scaled.decode(part, dtype))
    _write_rows(options, kind, like, form, rows)


def denoise(options: Namespace) -> None:
    kind = outputs.kind_of(options.output, ["npy", "csv", "folder"])
    scaled, data = _open(options)
    clean = _each_chunk(options, data, scaled, lambda X: scaled.reconstruct(X, np.result_type(X, np.float32)))
    _write_rows(options, kind, data, Form.of(scaled.model), clean)


def score(options: Namespace) -> None:
    import pandas as pd

    outputs.kind_of(options.output, ["csv"])
    scaled, data = _open(options)
    output, form = Path(options.output), Form.of(scaled.model)
    shape = form.picture_shape or data.form.picture_shape
    drawing = output.with_name(f"{output.stem}_worst.png")
    if shape:
        check_writable(drawing)
        outputs.refuse_to_overwrite(data.sources, [drawing])

    def error_and_column(X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return scaled.errors(X), scaled.column_errors(X).argmax(axis=1)

    parts = _each_chunk(options, data, scaled, error_and_column)
    errors, worst = map(np.concatenate, zip(*parts, strict=True))
    threshold = scaled.model.metadata.get("threshold", np.quantile(errors, 1 - FLAGGED_SHARE))
    names = np.array(_column_names(data.form if data.form.has_header else form, form, shape), object)
    table = {"file": data.files} if data.files else {"row": np.arange(len(errors))}
    table |= {"error": errors, "outlier": (errors > threshold).astype(int), "worst_column": names[worst]}
    outputs.write_csv(output, [pd.DataFrame(table)], list(table), data.carried, order=list(table))
    print(f"{np.sum(errors > threshold):,} of {len(errors):,} rows are outliers: error above {threshold:.4g}")
    if "threshold" not in scaled.model.metadata:
        print("The model file has no threshold, so these are the worst tenth of these rows")
    print(f"Wrote {output}")
    if shape:
        _draw_worst(drawing, scaled, data, errors, shape)
        print(f"Wrote {drawing}")


def export(options: Namespace) -> None:
    check_writable(options.output, folder=True)
    model = open_model(options.model)
    from ..core.export import export_saved_model

    export_saved_model(model, options.output)
    print(f"Wrote a SavedModel with the signatures encode, decode and reconstruct to {options.output}")


def _open(options: Namespace, codes: bool = False) -> tuple[ScaledModel, Data]:
    path, output = Path(options.data), Path(options.output)
    path.stat()
    outputs.refuse_to_overwrite([path, Path(options.model)], [output])
    scaled = ScaledModel(open_model(options.model))
    if codes:
        return scaled, inputs.read(path, Form(scaled.model.n_hidden, white=255, columns=_code_names(scaled)))
    form = Form.of(scaled.model)
    if options.size or options.as_digit:
        form = replace(form, size=options.size, as_digit=options.as_digit)
    return scaled, inputs.read(path, form)


def _each_chunk(options: Namespace, data: Data, scaled: ScaledModel, work: Callable[..., object]) -> Iterator:
    with inputs.blamed_on(Path(options.data)), progress(len(data.rows), "rows") as bar:
        for chunk in chunks(len(data.rows), scaled.model.widest, values=2**23):
            finite_float32(data.rows, chunk)  # here, a bad value is reported with its place in the file
            yield work(data.rows[chunk])
            bar.update(chunk.stop - chunk.start)


def _write_rows(options: Namespace, kind: str, like: Data, model: Form, parts: Iterator[np.ndarray]) -> None:
    """Write rebuilt rows with the units, shape and names of `like`."""
    output, n_rows, form = Path(options.output), len(like.rows), like.form
    if form.is_bytes or kind == "folder":
        parts = (to_bytes(part / model.white) for part in parts)
    shape = form.picture_shape or model.picture_shape
    names = _column_names(form, model, shape)
    if kind == "csv":
        outputs.write_csv(output, parts, names, _carried(like), like.column_order, form.has_header)
    elif kind == "npy":
        # By name, the file's columns were put in the model's order.
        order = np.argsort([like.column_order.index(name) for name in names if name in like.column_order])
        if len(order) == len(names):
            parts = (part[:, order] for part in parts)
        outputs.write_npy(
            output, n_rows, (part.reshape(-1, *form.picture_shape or [len(names)]) for part in parts)
        )
    else:
        if not shape:
            raise ValueError(f"{output}: these rows are not pictures, so the output must be .npy or .csv")
        with inputs.blamed_on(Path(options.data)):
            files = outputs.png_names(like.files, n_rows)
        outputs.refuse_to_overwrite([*like.sources, Path(options.model)], [output / name for name in files])
        outputs.write_pngs(output, files, (part.reshape(-1, *shape) for part in parts))
    print(f"Wrote {n_rows:,} {'pictures' if kind == 'folder' else 'rows'} to {output}")


def _code_names(scaled: ScaledModel) -> list[str]:
    return [f"code_{index}" for index in range(scaled.model.n_hidden)]


def _column_names(own: Form, model: Form, picture_shape: Sequence[int] | None) -> list[str]:
    """The input's own names, or else the model's, the pixels' places or the columns' numbers."""
    if names := own.columns or model.columns:
        return names
    if picture_shape:
        places = np.ndindex(*picture_shape)
        return [f"x{x}_y{y}" + "".join(f"_{'rgb'[c]}" for c in channel) for y, x, *channel in places]
    return [str(column) for column in range(model.width or 0)]


def _carried(data: Data) -> object:
    if not data.files:
        return data.carried
    import pandas as pd

    return pd.concat([pd.DataFrame({"file": data.files}), data.carried], axis=1)


def _draw_worst(
    path: Path, scaled: ScaledModel, data: Data, errors: np.ndarray, shape: Sequence[int]
) -> None:
    from ..pictures import plots

    worst = np.argsort(-errors, kind="stable")[:WORST_DRAWN]
    rows = data.rows[worst]
    maps = np.sqrt(scaled.column_errors(rows).reshape(len(rows), *shape[:2], -1).sum(axis=-1))
    pictures = {"input": rows.reshape(-1, *shape), "rebuilt": scaled.reconstruct(rows).reshape(-1, *shape)}
    pictures["error"] = maps / (maps.max() or 1) * rows.max()
    titles = [f"{data.files[row][-18:] if data.files else f'row {row}'}\n{errors[row]:.4g}" for row in worst]
    plots.save(plots.picture_rows(pictures, titles), path)
