"""Photos and text to vectors. `extract.job.extract` is the Python form of the command."""
