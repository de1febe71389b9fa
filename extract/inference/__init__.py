"""Streams photos and texts through the encoders."""
