"""Write MNIST's first test digits as PNG files, as the first post does.

export_images
export_images --model agn.npz
export_images --merge IMAGE_data/test
"""

from argparse import Namespace

from autoencoder_models.commands.terminal import Parser, count


def run(options: Namespace) -> None:
    if options.merge and options.model:
        raise ValueError("--merge only merges existing tiles: leave out --model")
    from autoencoder_models.commands.tiles import export_images, merge_tiles

    (merge_tiles if options.merge else export_images)(options)


def main() -> None:
    parser = Parser("export_images", description=__doc__)
    parser.option("--count", count, 100, "digits to write")
    parser.option("--model", str, None, "also draw this model's reconstructions", "FILE")
    parser.option("--merge", str, None, "only merge the tiles in this folder, in numeric order", "DIR")
    parser.option("--image-dir", str, "IMAGE_data", "where the pictures go", "DIR")
    parser.data_option()
    parser.run(run)


if __name__ == "__main__":
    main()
