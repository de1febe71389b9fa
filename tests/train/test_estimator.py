import numpy as np
import pytest
from sklearn.base import clone
from sklearn.model_selection import cross_val_score

from shared.errors import InputError
from tests.train.conftest import QUICK, fit, value
from train.estimator import HomeworthRegressor
from train.valuation import predict


def test_the_estimator_works_with_scikit_learn_and_with_the_commands(town):
    x, y = town.drop(columns="price").set_axis(town.index[::-1]), town.price
    estimator = HomeworthRegressor(config=QUICK)
    assert cross_val_score(estimator, x, y, cv=3).min() > 0.85
    fitted = clone(estimator).fit(x, y)
    fitted.save("saved")
    values, (low, high) = fitted.predict(x), fitted.predict_interval(x, 0.8).T
    assert ((low < values) & (values < high)).all()
    np.testing.assert_allclose(HomeworthRegressor.load("saved").predict(x), values, rtol=1e-12)
    np.testing.assert_allclose(value(town, "saved").price, values, rtol=1e-12)
    np.testing.assert_allclose(predict(fit(town).model, town).values.price, values, rtol=1e-12)
    with pytest.raises(InputError, match='lacks "bedrooms"'):
        fitted.predict(x.drop(columns="bedrooms"))
