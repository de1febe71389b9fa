"""Listings and a store to a model. `train.job.train` is the Python form of the command."""
