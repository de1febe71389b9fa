"""A trained model held against later listings and sales."""
