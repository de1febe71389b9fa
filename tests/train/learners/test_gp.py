import numpy as np
import pandas as pd

from tests.stores import write_store
from tests.train.conftest import ALL, GP, fit, market, rmsle, value


def test_the_local_process_is_nearly_as_good_as_the_exact_one_and_reloads():
    local = GP | {"name": "local", "params": {"steps": 40, "exact_rows": 100, "neighbours": 240, "block_rows": 200}}
    sales = market()
    outcome = fit(sales, ALL | {"learners": [GP, local]})
    assert len(outcome.model.pipeline.learners[1].fits[0].members_) == 8
    assert outcome.scores["local"]["rmsle"] < 1.15 * outcome.scores["gp"]["rmsle"]
    np.testing.assert_allclose(value(sales[7:8]).price, value(sales).price[7], rtol=1e-9)


def test_the_kernels_gradient_is_that_of_the_likelihood():
    from train.learners.gp.kernel import Kernel, Matern, Points

    random = np.random.default_rng(0)
    points = Points(random.normal(size=(40, 3)), [random.normal(size=(40, 2))], [random.integers(0, 4, (40, 2))])
    y, logs = random.normal(size=40), random.normal(-0.5, 0.3, 10)

    def kernel(logs):
        return Kernel([Matern(np.arange(3), logs[5:8], True), Matern(np.arange(2), logs[8:], False)], logs[:5], None)

    def deviance(logs):
        covariance = kernel(logs).between(points, points, np.float64) + kernel(logs).noise * np.eye(40)
        return (np.linalg.slogdet(covariance)[1] + y @ np.linalg.solve(covariance, y)) / 2

    numerical = [(deviance(logs + 1e-5 * axis) - deviance(logs - 1e-5 * axis)) / 2e-5 for axis in np.eye(10)]
    np.testing.assert_allclose(
        kernel(logs).gradient(points, y, points.products(points, np.float32)), numerical, atol=0.02
    )


def test_a_look_that_is_dear_in_one_area_and_cheap_in_another_is_learned():
    random = np.random.default_rng(0)
    town, style = random.integers(0, 12, 400), random.integers(0, 2, 400)
    price = 3e5 * np.exp(0.3 * (style - 0.5) * (-1) ** town + 0.05 * town + 0.2 * style + random.normal(0, 0.03, 400))
    sales = pd.DataFrame({"id": range(400), "town": [f"town {each}" for each in town], "price": price.round()})
    write_store(photos=[(at, at, np.eye(20)[each] + random.normal(0, 0.05, 20)) for at, each in enumerate(style)])
    assert rmsle(fit(sales, {"learners": [GP], "validation": {"folds": 3}})) < 0.07
