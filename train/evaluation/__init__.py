"""Fitting a model, and measuring it on rows that it has not seen."""
