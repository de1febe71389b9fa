"""Phrases that extract embeds beside the photos, so that train can name a photo's room and score its look.

The store knows each by its digest. Rewording one makes a new prompt, which a saved model has not learned from.
"""

ROOMS = {
    "outside": "a photo of the outside of a house",
    "kitchen": "a photo of a kitchen",
    "bathroom": "a photo of a bathroom",
    "bedroom": "a photo of a bedroom",
    "living room": "a photo of a living room",
}
LOOKS = {
    "condition": ("a photo of a newly renovated home in perfect condition", "a photo of a run-down, outdated home"),
    "finish": ("a photo of an expensive luxury home with high-end finishes", "a photo of a cheap, basic home"),
    "light": ("a photo of a bright home full of daylight", "a photo of a dark, gloomy home"),
    "space": ("a photo of a large, spacious home", "a photo of a small, cramped home"),
    "view": ("a photo of a home with a beautiful view of the sea or mountains", "a photo of a home with no view"),
}
"""A score is how much more a photo is like the first phrase than the second."""

OTHER_ROOMS = {
    "dining room": "a photo of a dining room",
    "garden": "a photo of a back yard with a patio or a swimming pool",
    "from the air": "an aerial photo of a house and its land",
    "view": "a photo of a landscape, a street or a skyline",
    "hall": "a photo of a hallway with a staircase",
}
"""These are only named. They tell too little of a price to be pooled apart."""
NOT_HOMES = {
    "floor plan": "a floor plan drawing with room dimensions",
    "map": "a screenshot of a street map",
    "logo": "a company logo on a plain background",
    "placeholder": "a placeholder graphic that says no photo available",
    "document": "a scanned document, chart or energy certificate",
}

PROMPTS = [
    *ROOMS.values(),
    *(phrase for pair in LOOKS.values() for phrase in pair),
    *OTHER_ROOMS.values(),
    *NOT_HOMES.values(),
]
