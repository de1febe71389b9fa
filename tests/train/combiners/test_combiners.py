import numpy as np
import pytest

from train.combiners.choice import COMBINERS, fit_combiner
from train.config.layers import ConfigLayers
from train.numerics.metrics import METRICS, loss

RANDOM = np.random.default_rng(0)
Y = 3e5 * np.exp(RANDOM.normal(0, 0.4, 1500))
FOLDS = np.arange(len(Y)) % 5


def config(metric="rmsle", weights=(1, 1), **combiner):
    learners = [{"name": str(at), "type": "ridge", "weight": weight} for at, weight in enumerate(weights)]
    settings = {"target": {"scale": "log", "metric": metric}, "combiner": combiner, "learners": learners}
    return ConfigLayers.read(settings, {}).for_rows(0)


def models(*errors):
    return Y[:, None] * np.exp(np.random.default_rng(1).normal(0, errors, (len(Y), len(errors))))


@pytest.mark.parametrize("scale", ["log", "price"])
@pytest.mark.parametrize("name", ["weighted", "ridge", "triad", "mlp"])
def test_a_combiner_learns_to_trust_the_better_model(name, scale):
    predictions, settings = models(0.05, 0.2), config(scale=scale)
    combined = COMBINERS[name]().fit(predictions[:1000], Y[:1000], settings).predict(predictions[1000:])
    mean = COMBINERS["mean"]().fit(predictions, Y, settings).predict(predictions[1000:])
    assert loss("rmsle", Y[1000:], combined) < 0.6 * loss("rmsle", Y[1000:], mean)


def test_the_mean_follows_the_learners_weights():
    assert COMBINERS["mean"]().fit(models(0.1, 0.1), Y, config(weights=(3, 1))).weights_.tolist() == [0.75, 0.25]


def test_triad_finds_each_models_multiplier_and_the_best_weights():
    triad = COMBINERS["triad"]().fit(models(0.02, 0.04) * [0.8, 1.25], Y, config(scale="price"))
    np.testing.assert_allclose(triad.multipliers_, [1.25, 0.8], rtol=0.01)
    np.testing.assert_allclose(triad.weights_ / triad.multipliers_, [0.8, 0.2], atol=0.04)


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("number", [1, 3, 5])
def test_triad_takes_any_number_of_models_and_any_metric(number, metric):
    predictions = models(*[0.3] * (number - 1), 0.1) * 0.9
    combined = COMBINERS["triad"]().fit(predictions, Y, config(metric, scale="price")).predict(predictions)
    assert loss(metric, Y, combined) < 0.85 * loss(metric, Y, predictions[:, -1])


def test_triads_iteration_cap_holds():
    triad = COMBINERS["triad"]().fit(models(0.1, 0.14), Y, config(triad={"iterations": 2, "step": 0.01}))
    assert 0.5 < (triad.weights_ / triad.multipliers_)[0] < 0.54


def chosen(predictions, settings=None, rows=slice(None)):
    return fit_combiner(
        settings or config(weights=[1] * predictions.shape[1]),
        predictions[rows],
        Y[rows],
        FOLDS[rows],
        np.arange(len(Y))[rows],
    )


def test_auto_prefers_the_simplest_unless_another_is_clearly_better():
    assert chosen(models(0.02, 0.02))[0] == "mean"
    name, combiner = chosen(models(0.1, 0.2))
    assert (name, combiner.weights_) == ("weighted", pytest.approx([0.8, 0.2], abs=0.03))


def test_auto_seldom_leaves_equal_weights_by_chance():
    predictions = models(*[0.1] * 4)
    names = [chosen(predictions, rows=slice(start, start + 30))[0] for start in range(0, len(Y), 30)]
    assert names.count("mean") >= 0.95 * len(names)


@pytest.mark.parametrize("scale", ["log", "price"])
@pytest.mark.parametrize("name", ["auto", "weighted", "ridge", "triad", "mlp"])
def test_no_combiner_learns_how_far_the_market_ran_ahead_of_the_folds(name, scale):
    predictions = models(0.05, 0.1)
    combiner = chosen(predictions / (1.2 + FOLDS[:, None] / 10), config(type=name, scale=scale))[1]
    assert np.median(combiner.predict(predictions) / Y) == pytest.approx(1, abs=0.01)


def test_one_period_takes_the_weights_only_half_way_from_the_config_s():
    arrays = (models(0.02, 0.3), Y, np.zeros(len(Y)), np.arange(len(Y)))
    assert fit_combiner(config(), *arrays)[1].weights_[0] > 0.98
    assert fit_combiner(config(), *arrays, forward=True)[1].weights_[0] == pytest.approx(0.75, abs=0.01)
