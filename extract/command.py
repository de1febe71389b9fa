"""python -m extract"""

import argparse
from collections.abc import Sequence
from pathlib import Path

from shared.cli.options import add_listings_option, add_ray_option, add_role_options, asked_roles
from shared.cli.output import say
from shared.cli.run import run_command
from shared.store.reader import DEFAULT_STORE


def add_encoder_options(parser: argparse.ArgumentParser) -> None:
    option = parser.add_argument
    option(
        "--device",
        choices=["auto", "cuda", "cpu"],
        default="auto",
        help="without a usable GPU, the CPU is used",
    )
    option("--require-gpu", action="store_true", help="refuse to run without a usable GPU")
    option(
        "--encoders",
        type=lambda text: [name.strip() for name in text.split(",") if name.strip()],
        metavar="NAME,...",
        help="the sets fast, default and best; names such as clip, siglip2 and multilingual; hub ids, folders or "
        "NAME=FOLDER (default: what the store was begun with)",
    )
    option(
        "--precision",
        choices=["auto", "fp32"],
        default="auto",
        help="auto is half precision where it is faster",
    )
    option(
        "--runtime",
        choices=["auto", "torch"],
        default="auto",
        help="torch is the plain path: nothing rewritten or compiled",
    )


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="python -m extract",
        description="Embed listings' photos and text into a store.",
        allow_abbrev=False,
    )
    option = parser.add_argument
    option("images", nargs="?", type=Path, help="the photo folder (default: those the store knows, else images/)")
    add_listings_option(
        parser,
        "listings tables (default: the one inside or beside the photo folder). "
        "A store's first are sales; later ones are only valued",
    )
    option("--sales", nargs="+", action="extend", type=Path, metavar="FILE", help="tables that train is to learn from")
    option("--store", type=Path, default=DEFAULT_STORE, help="default: %(default)s")
    add_role_options(parser)
    add_encoder_options(parser)
    add_ray_option(parser, "the encoders")
    option("--profile", action="store_true", help="also print where the time went")
    option("--only-listed", action="store_true", help="embed only the photos of listings that the tables hold")
    option("--prune", action="store_true", help="remove what has left the photo folder and the tables")
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    options = _parser().parse_args(arguments)
    listings = options.listings or []
    sales = options.sales or []
    for tables in (listings, sales):
        if options.images is None and len(tables) > 1 and tables[-1].is_dir():  # --listings a.csv images/
            options.images = tables.pop()
    if options.images is None and isinstance(options.ray, str) and Path(options.ray).is_dir():  # --ray images/
        options.images = Path(options.ray)
        options.ray = True

    def work() -> None:
        from extract.job import extract

        summary = extract(
            options.images,
            listings=listings,
            sales=sales,
            store=options.store,
            roles=asked_roles(options),
            encoders=options.encoders,
            device=options.device,
            require_gpu=options.require_gpu,
            precision=options.precision,
            runtime=options.runtime,
            prune=options.prune,
            only_listed=options.only_listed,
            ray=options.ray,
            say=say,
        )
        say("\n".join(summary.lines() + (summary.profile() if options.profile else [])))

    return run_command(work)
