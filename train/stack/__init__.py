"""The pipeline of features and learners, and the running of its fits."""
