import numpy as np

from tests.train.conftest import ALL, GP, fit, market, value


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
        return Kernel([Matern(np.arange(3), logs[5:8], True), Matern(np.arange(2), logs[8:], False)], logs[:5])

    def deviance(logs):
        covariance = kernel(logs).between(points, points, np.float64) + kernel(logs).noise * np.eye(40)
        return (np.linalg.slogdet(covariance)[1] + y @ np.linalg.solve(covariance, y)) / 2

    numerical = [(deviance(logs + 1e-5 * axis) - deviance(logs - 1e-5 * axis)) / 2e-5 for axis in np.eye(10)]
    np.testing.assert_allclose(
        kernel(logs).gradient(points, y, points.products(points, np.float32)), numerical, atol=0.02
    )
