"""A synthetic town. Prices depend on two things that no column has: upkeep, which is drawn in the photos, and the
interior, which is told in the titles.

    python scripts/town.py FOLDER [HOMES]
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image, ImageDraw

NOTICE = "SYNTHETIC DATA. Homeworth generated these homes, photos and prices; none of them is real.\n"
_DISTRICTS = {"Harbour": 0.25, "Old Town": 0.1, "Mill Lane": -0.05, "Northfield": -0.2}
_INTERIORS = [
    ["needs a full renovation", "derelict inside, for cash buyers", "a gutted project with damp walls"],
    ["dated kitchen and worn carpets", "in need of some updating", "tired decor throughout"],
    ["plain but tidy rooms", "an ordinary, practical interior", "decent condition inside"],
    ["freshly decorated with a modern kitchen", "bright, updated rooms", "recently refitted bathroom"],
    ["luxury designer interior", "stunning marble kitchen and spa bath", "exquisitely renovated throughout"],
]


def town_listings(homes: int, seed: int = 0, first_id: int = 1) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The listings table, and each home's hidden `upkeep` and `interior`, from 0 to 1."""
    random = np.random.default_rng([seed, first_id])
    hidden = pd.DataFrame({"upkeep": random.random(homes), "interior": random.random(homes)})
    area = random.lognormal(4.8, 0.3, homes).round()
    district = random.choice(list(_DISTRICTS), homes)
    built = random.integers(1900, 2021, homes)
    worth = 0.7 * np.log(area / 120) + np.array([_DISTRICTS[name] for name in district]) + 0.001 * (built - 1960)
    worth += 0.55 * (hidden.upkeep - 0.5) + 0.4 * (hidden.interior - 0.5) + random.normal(0, 0.04, homes)
    kinds = random.choice(["House", "Family home", "Cottage", "Detached home"], homes)
    interiors = [random.choice(_INTERIORS[int(level * len(_INTERIORS))]) for level in hidden.interior]
    listings = {
        "id": np.arange(first_id, first_id + homes),
        "title": [f"{kind}, {interior}" for kind, interior in zip(kinds, interiors, strict=True)],
        "district": district,
        "area_m2": area.astype(int),
        "bedrooms": np.clip(area / 38 + random.normal(0, 0.6, homes), 1, 8).round().astype(int),
        "year_built": built,
        "price": (300_000 * np.exp(worth)).round(-2).astype(int),
    }
    return pd.DataFrame(listings), hidden


def draw_house(upkeep: float, seed: int, size: tuple[int, int] = (384, 288)) -> Image.Image:
    """Neglect shows as faded paint, a dry lawn, stains, holes in the roof and boarded windows."""
    random = np.random.default_rng(seed)
    image = Image.new("RGB", (384, 288), tuple(random.integers([120, 170, 215], [190, 215, 256])))
    draw = ImageDraw.Draw(image)

    def worn(fresh: np.ndarray | list[int], faded: list[int]) -> tuple[int, ...]:
        return tuple(int(upkeep * new + (1 - upkeep) * old) for new, old in zip(fresh, faded, strict=True))

    def spots(how_many: float, box: tuple[int, int, int, int], radius: int, colour: str) -> None:
        for x, y in random.integers(box[:2], box[2:], (int(how_many), 2)).tolist():
            draw.ellipse((x - radius, y - radius, x + radius, y + radius), colour)

    left, right, top = random.integers([75, 275, 95], [110, 310, 120]).tolist()
    draw.rectangle((0, 205, 384, 288), worn([50, 160, 60], [140, 120, 75]))
    draw.rectangle((left, top, right, 225), worn(random.integers(205, 256, 3), [115, 105, 95]))
    draw.polygon([(left - 15, top), (192, top - 65), (right + 15, top)], worn([165, 50, 40], [70, 65, 60]))
    spots(9 * (1 - upkeep), (160, top - 35, 225, top - 6), 5, "black")
    spots(45 * (1 - upkeep), (left + 4, top + 4, right - 4, 220), 3, "#4a4036")
    draw.rectangle((178, 168, 206, 225), worn([30, 60, 140], [60, 50, 40]))
    for x in (left + 15, right - 55):
        for y in (top + 12, top + 62):
            boarded = random.random() > upkeep + 0.25
            draw.rectangle(
                (x, y, x + 40, y + 32), "#7a5c3a" if boarded else "#bfe3ff", "black" if boarded else "white", 3
            )
    for colour in ("red", "yellow", "magenta"):
        spots(14 * upkeep**2, (45, 232, 340, 280), 4, colour)
    return image.resize(size)


def write_town(folder: Path, homes: int, seed: int = 0, first_id: int = 1, table: str = "listings.csv") -> pd.DataFrame:
    """Write the table and images/ into a folder, and give the listings."""
    listings, hidden = town_listings(homes, seed, first_id)
    (folder / "images").mkdir(parents=True, exist_ok=True)
    (folder / "SYNTHETIC.txt").write_text(NOTICE)
    listings.to_csv(folder / table, index=False)
    for id_, upkeep in zip(listings.id, hidden.upkeep, strict=True):
        draw_house(upkeep, seed * 1_000_000 + id_).save(folder / "images" / f"{id_}_front.jpg", quality=90)
    return listings


def check_free(folder: Path) -> None:
    if folder.exists() and any(folder.iterdir()) and not (folder / "SYNTHETIC.txt").exists():
        raise SystemExit(f"{folder} holds other files, which a generated town could overwrite. Name a new folder.")


if __name__ == "__main__":
    if len(sys.argv) < 2:
        raise SystemExit(__doc__)
    check_free(Path(sys.argv[1]))
    write_town(Path(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else 280)
