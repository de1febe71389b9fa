import numpy as np

from train.numerics.ridge import Moments


def test_our_ridge_is_scikit_learns():
    from sklearn.linear_model import Ridge

    x, y = np.split(np.random.default_rng(0).normal(3, 1, (50, 5)), [4], axis=1)
    weights, intercept = (Moments.of(x, y[:, 0]) - Moments.of(x[40:], y[40:, 0])).solve(5)
    reference = Ridge(5).fit(x[:40], y[:40, 0])
    np.testing.assert_allclose([*weights, intercept], [*reference.coef_, reference.intercept_])
