import numpy as np
import pytest
from scipy import sparse
from sklearn.linear_model import Ridge

from train.numerics.ridge import RidgeProblem, out_of_fold

SHAPES = {
    "more rows": (200, 3, 5),
    "more rows, mostly zeros": (400, 3, 60),
    "more columns": (60, 30, 4),
    "more columns, mostly zeros": (60, 5, 80),
    "many of both": (1_400, 6, 200),
}


def table(rows, categories, levels):
    """Two numbers, a column for each level, and three so large that they escape the penalty, as the market's do."""
    random = np.random.default_rng(0)
    labels = [np.eye(levels)[random.integers(levels, size=rows)] for _ in range(categories)]
    x = np.column_stack([random.normal(3, 1, (rows, 2)), *labels, np.eye(3)[random.integers(3, size=rows)]])
    y = x @ random.normal(size=x.shape[1]) + random.normal(0, 2, rows)
    x[:, -3:] *= 1_000
    return x, y


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("shape", SHAPES)
def test_our_ridge_is_scikit_learns(shape, form):
    x, y = table(*SHAPES[shape])
    kept = np.arange(len(y)) % 5 > 0
    weights, intercept = RidgeProblem.of(form(x), y).take(kept).solve(5)
    reference = Ridge(5).fit(x[kept], y[kept])
    np.testing.assert_allclose(weights[:-3], reference.coef_[:-3], atol=1e-4)
    np.testing.assert_allclose(x @ weights + intercept, reference.predict(x), atol=1e-4)


@pytest.mark.parametrize("shape", SHAPES)
def test_the_penalty_has_the_least_generalised_cross_validation_error(shape):
    x, y = table(*SHAPES[shape])
    directions, singular, _ = np.linalg.svd(x - x.mean(axis=0), full_matrices=False)

    def error(alpha):
        shares = singular**2 / (singular**2 + alpha)
        fitted = y.mean() + directions @ (shares * (directions.T @ y))
        return np.sum((y - fitted) ** 2) / max(len(y) - 1 - 1.4 * shares.sum(), 1e-6) ** 2

    best = min(np.geomspace(0.1, 1e5, 25), key=error)
    assert RidgeProblem.of(sparse.csr_array(x), y).best_alpha() == pytest.approx(best)


@pytest.mark.parametrize("shape", SHAPES)
def test_a_fold_is_predicted_from_the_training_rows_of_the_others(shape):
    x, y = table(*SHAPES[shape])
    folds = np.arange(len(y)) % 3
    training = np.arange(len(y)) % 10 > 0
    predicted = out_of_fold(sparse.csr_array(x), y, folds, 5, training=training)
    others = training & (folds != 1)
    reference = Ridge(5).fit(x[others], y[others])
    np.testing.assert_allclose(predicted[folds == 1], reference.predict(x[folds == 1]), atol=1e-4)
