import numpy as np
import pytest

from train.numerics.metrics import scores


def test_metrics_have_their_textbook_values():
    found = scores(np.array([100.0, 200, 400]), np.array([105.0, 150, 400]))
    rmsle = np.sqrt((np.log(106 / 101) ** 2 + np.log(151 / 201) ** 2) / 3)
    exact = {"rmsle": rmsle, "rmse": (2525 / 3) ** 0.5, "mae": 55 / 3, "r2": 1 - 2525 / (140_000 / 3), "mdape": 0.05}
    assert found == pytest.approx(exact | {"ppe10": 2 / 3})
    assert list(scores(np.array([-1.0, 1]), np.zeros(2))) == ["rmse", "mae", "r2"]
