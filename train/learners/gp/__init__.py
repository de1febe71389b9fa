"""A Gaussian process over attributes, space, time and whole embeddings, on NumPy and SciPy."""
