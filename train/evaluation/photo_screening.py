"""The training rows with only those photos that may count, and with near copies of a photo in one fold."""

from dataclasses import replace

from shared.cli.output import Say
from shared.errors import count
from train.appraisal.known_homes import KnownHomes
from train.appraisal.photo_screen import PhotoScreen, without_objections
from train.cleaning.groups import joined_groups
from train.rows.homes import Homes


def screened(
    homes: Homes, known: KnownHomes, sale_time: list[str], placeholder_homes: int, say: Say
) -> tuple[Homes, PhotoScreen | None]:
    if not homes.photos.vectors or not homes.photo_counts.any():
        return homes, None
    columns = [name for name in homes.columns if name not in sale_time]
    screen, looks = PhotoScreen.fit(homes, known.keys(homes), columns, placeholder_homes)
    counted = (looks.objection == "").to_numpy()
    families = (homes.each_photo()[0][counted], looks.family.to_numpy()[counted])
    homes = replace(homes, groups=joined_groups(homes.groups, families))
    for objection, number in looks.objection[looks.objection != ""].value_counts().items():
        say(f"Not counted: {count(number, 'photo')}, of which each {objection}.")
    return without_objections(homes, looks), screen
