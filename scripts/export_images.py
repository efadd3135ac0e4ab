"""Write MNIST's first test digits as PNG files, as the first post does.

export_images
export_images --model agn.npz
export_images --merge IMAGE_data/test
"""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from autoencoder_models.cli.terminal import Parser, count, say

if TYPE_CHECKING:
    import numpy as np


@dataclass(frozen=True)
class ExportOptions:
    """Those of `export_images`."""

    count: int
    model: str | None
    merge: str | None
    image_dir: str
    data: str | None


def export_images(options: ExportOptions) -> None:
    """The post's pictures, from top to bottom. Imports wait until here, so that --help is quick."""
    from autoencoder_models.io import mnist
    from autoencoder_models.plots import grids, writers
    from autoencoder_models.support.files import check_writable, replacing

    image_dir = Path(options.image_dir)
    check_writable(image_dir, folder=True)
    tiles, labels = (part[: options.count] for part in mnist.read_part(options.data, "t10k"))
    if len(tiles) < options.count:
        say(f"The test set has only {len(tiles)} pictures")
    rebuilt = reconstructions(tiles, options.model) if options.model else None

    with replacing(image_dir, folder=True) as draft:
        # A tile for each digit, and all of them merged.
        (draft / "test").mkdir()
        for index, (tile, label) in enumerate(zip(tiles, labels, strict=True)):
            writers.write_exact(draft / "test" / f"{index}_{label}.png", tile)
        merged = grids.merge(tiles)
        merged.save(draft / "merged.png")

        # The first digit, in the post's three ways.
        digit = tiles[0] / 255
        writers.write_like_scipy(draft / "scipy.png", digit)
        writers.write_with_matplotlib(draft / "plt.png", digit)
        writers.write_with_opencv(draft / "opencv.png", digit)

        # The originals beside their reconstructions.
        if rebuilt is not None:
            reconstructed = grids.merge(rebuilt)
            reconstructed.save(draft / "reconstructed.png")
            grids.side_by_side(merged, reconstructed).save(draft / "comparison.png")
        names = sorted(path.name for path in draft.glob("*.png"))

    say(f"Wrote {len(tiles)} tiles in {image_dir / 'test'}")
    for name in names:
        say(f"Wrote {image_dir / name}")


def reconstructions(tiles: "np.ndarray", model_path: str) -> "np.ndarray":
    """The tiles as a model file rebuilds them, from 0 to 1."""
    import numpy as np

    from autoencoder_models.cli import opening
    from autoencoder_models.io.inputs import Input

    predictor = opening.open_model(model_path, "denoise")
    if "cleaned" in predictor.backend.outputs:
        return np.array([predictor.predict("cleaned", tile) for tile in tiles]) / 255
    source = opening.encode_for(predictor, Input(Path(model_path), tiles))  # an error names the model
    as_bytes = source.schema.restore(
        predictor.compute("reconstruction", source.data.values), like=source.data
    )
    return np.reshape(as_bytes[:], tiles.shape) / 255


def merge_tiles(options: ExportOptions) -> None:
    """Only the merging, of tiles that are there already."""
    from autoencoder_models.io.images import folders
    from autoencoder_models.plots import grids, writers
    from autoencoder_models.schema.white import white_of

    if options.model:
        raise ValueError("--merge only merges existing tiles: leave out --model")
    folder, target = Path(str(options.merge)), Path(options.image_dir, "merged.png")
    names = [name for name in folders.image_names(folder) if "/" not in name and name[0].isdigit()]
    if not names:
        raise ValueError(f"{folder}: no tiles, which are pictures whose names start with a number")
    tiles = folders.read_stack(folder, names, advice="tiles must be of one size").pixels
    writers.save(grids.merge(tiles if tiles.dtype == "uint8" else tiles / white_of(tiles)), target)
    say(f"Wrote {target} from {len(tiles)} tiles")


def main() -> None:
    """The command `export_images`."""
    parser = Parser("export_images", description=__doc__)
    parser.option("--count", count, 100, "digits to write")
    parser.option("--model", str, None, "also draw this model's reconstructions", "FILE")
    parser.option("--merge", str, None, "only merge the tiles in this folder, in numeric order", "DIR")
    parser.option("--image-dir", str, "IMAGE_data", "where the pictures go", "DIR")
    parser.data_option()
    parser.run(
        lambda options: merge_tiles(options) if options.merge else export_images(options), ExportOptions
    )


if __name__ == "__main__":
    main()
