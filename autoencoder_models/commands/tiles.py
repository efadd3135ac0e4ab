"""The first post's pictures: tiles of the test digits, merged, and rebuilt by a model."""

from argparse import Namespace
from pathlib import Path

import numpy as np

from ..data import folders, mnist
from ..data.inputs import Form
from ..pictures import grids, writers
from ..scaled import ScaledModel
from ..support.files import check_writable, replacing
from .terminal import open_model


def export_images(options: Namespace) -> None:
    image_dir = Path(options.image_dir)
    check_writable(image_dir, folder=True)
    tiles, labels = (part[: options.count] for part in mnist.read_part(options.data, "t10k"))
    if len(tiles) < options.count:
        print(f"The test set has only {len(tiles)} pictures")
    rebuilt = _rebuild(tiles, options.model) if options.model else None

    with replacing(image_dir, folder=True) as draft:
        (draft / "test").mkdir()
        for index, (tile, label) in enumerate(zip(tiles, labels, strict=True)):
            writers.write_exact(draft / "test" / f"{index}_{label}.png", tile)
        merged = grids.merge(tiles)
        merged.save(draft / "merged.png")
        writers.write_like_scipy(draft / "scipy.png", tiles[0] / 255)
        writers.write_with_matplotlib(draft / "plt.png", tiles[0] / 255)
        writers.write_with_opencv(draft / "opencv.png", tiles[0] / 255)
        if rebuilt is not None:
            reconstructed = grids.merge(rebuilt)
            reconstructed.save(draft / "reconstructed.png")
            grids.side_by_side(merged, reconstructed).save(draft / "comparison.png")
        names = sorted(path.name for path in draft.glob("*.png"))
    print(f"Wrote {len(tiles)} tiles in {image_dir / 'test'}")
    for name in names:
        print(f"Wrote {image_dir / name}")


def merge_tiles(options: Namespace) -> None:
    folder, target = Path(options.merge), Path(options.image_dir, "merged.png")
    names = [name for name in folders.picture_names(folder) if "/" not in name and name[0].isdigit()]
    if not names:
        raise ValueError(f"{folder}: no tiles, which are pictures whose names start with a number")
    merged = grids.merge(folders.read_pictures(folder, names, advice="tiles must be of one size"))
    with replacing(target) as draft:
        merged.save(draft)
    print(f"Wrote {target} from {len(names)} tiles")


def _rebuild(tiles: np.ndarray, model_path: str) -> np.ndarray:
    with open_model(model_path) as model:
        if model.n_input != tiles[0].size:
            raise ValueError(f"{model_path} takes {model.n_input} values, but a picture has {tiles[0].size}")
        white = Form.of(model).white
        return ScaledModel(model).reconstruct(mnist.to_rows(tiles) * white).reshape(tiles.shape) / white
