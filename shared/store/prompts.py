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

PROMPTS = [*ROOMS.values(), *(phrase for pair in LOOKS.values() for phrase in pair)]
