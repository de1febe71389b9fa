"""Steps that turn homes into features. Each learns in `fit_transform`, from training rows alone."""
