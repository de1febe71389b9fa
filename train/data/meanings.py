"""Which numeric column holds what: the living area, the year built, the year of sale and so on."""

from collections.abc import Iterable, Mapping

from shared.errors import InputError, closest
from shared.tables.layout import name_key
from shared.tables.roles import find_column

# Each meaning's usual names, as in Ames (Kaggle's and De Cock's), RESO, Redfin and county rolls.
MEANINGS = {
    "basement_area": "TotalBsmtSF BelowGradeFinishedArea sqft_basement basement_area",
    "first_floor_area": "1stFlrSF FirstFlrSF first_floor_area",
    "second_floor_area": "2ndFlrSF SecondFlrSF second_floor_area",
    "above_ground_area": "GrLivArea AboveGradeFinishedArea sqft_above",
    "living_area": "LivingArea SquareFeet sqft_living sqft total_sqft tot_sf floor_area floor_area_sqm",
    "quality": "OverallQual overall_quality quality grade bldg_grade building_grade",
    "year_built": "YearBuilt yr_built built_year year_of_construction",
    "year_remodelled": "YearRemodAdd YearRemod/Add yr_renovated year_renovated year_remodeled YearBuiltEffective",
    "year_sold": "YrSold year_sold sale_year",
    "month_sold": "MoSold month_sold sale_month",
    "full_baths": "FullBath BathroomsFull full_baths",
    "three_quarter_baths": "BathroomsThreeQuarter",
    "half_baths": "HalfBath BathroomsHalf half_baths",
    "basement_full_baths": "BsmtFullBath",
    "basement_half_baths": "BsmtHalfBath",
}


def recognise(columns: Iterable[str], mapped: Mapping[str, str]) -> dict[str, str]:
    """The numeric column that has each meaning. `mapped` is the user's word on some of them."""
    by_key = {name_key(name): name for name in columns}
    found = {}
    for meaning, names in MEANINGS.items():
        keys = [key for key in map(name_key, [meaning, *names.split()]) if key in by_key]
        if keys:
            found[meaning] = by_key[keys[0]]
    for meaning, name in mapped.items():
        if meaning not in MEANINGS:
            raise InputError(f'features.domain.columns has no key "{meaning}".{closest(meaning, MEANINGS)}')
        found[meaning] = find_column(name, by_key.values(), "The model's input", f"features.domain.columns.{meaning}")
    return found


def sale_time_columns(columns: Iterable[str], mapped: Mapping[str, str]) -> list[str]:
    """The year and month of sale, which a home that has not sold may lack."""
    return [name for meaning, name in recognise(columns, mapped).items() if meaning in ("year_sold", "month_sold")]
