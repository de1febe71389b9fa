import numpy as np
import pandas as pd
import pytest

from train.evaluation.ratio_study import CONFIDENCE, STANDARDS, Chasing, RatioStudy


def sales(size, seed=0, noise=0.13):
    random = np.random.default_rng(seed)
    worth = random.lognormal(12.5, 0.5, size)
    return worth * random.lognormal(0, noise / 2, size), worth * random.lognormal(0, noise, size)


@pytest.mark.parametrize(
    ("name", "reference"),
    [
        ("ccao_sample.parquet", (0.9829, 17.8146, 1.0484, 0.0025)),
        ("iaao_table_1_1.csv", (0.8639, 29.8177, 0.9833, 0.2323)),
        ("iaao_table_1_4.csv", (0.8200, 14.5238, 0.9766, 0.1355)),
        ("iaao_table_d_1.csv", (0.9098, 7.5074, 1.0269, -0.1198)),
        ("iaao_table_d_2.csv", (1.0000, 7.8125, 1.0558, -0.0109)),
    ],
)
def test_the_reference_values(real_data, name, reference):
    table = (pd.read_csv if name.endswith("csv") else pd.read_parquet)(real_data / "ratio-study" / name)
    study = RatioStudy.of(table.estimate.to_numpy(), table.sale_price.to_numpy())
    assert [each.value for each in vars(study).values()][:4] == pytest.approx(reference, abs=1e-4)


def test_by_hand():
    study = RatioStudy.of(np.array([110.0, 200, 360]), np.array([100.0, 200, 400]))
    assert (study.median.value, study.cod.value, study.prd.value) == pytest.approx((1, 20 / 3, 700 / 670))
    assert study.prb.value < 0
    assert not any(each.outside(0, 0) for each in vars(study).values())  # three sales prove nothing


@pytest.mark.parametrize(("size", "gap"), [(19, np.nan), (50, 0.2), (500, 0.3), (1000, 0.36)])
def test_the_vei_compares_halves_quartiles_or_deciles(size, gap):
    ratios = np.linspace(1.2, 0.8, size)
    prices = 1.03 ** np.arange(size)
    assert RatioStudy.of(prices * ratios, prices).vei.value == pytest.approx(-100 * gap, rel=0.03, nan_ok=True)


def test_intervals_hold_the_truth_and_small_samples_are_seldom_marked():
    truth = RatioStudy.of(*sales(200_000))
    studies = [RatioStudy.of(*sales(25, seed)) for seed in range(400)]
    for name, limits in STANDARDS.items():
        found = [getattr(study, name) for study in studies]
        true = getattr(truth, name).value
        assert np.mean([each.low <= true <= each.high for each in found]) > CONFIDENCE - 0.05, name
        assert np.mean([each.outside(*limits) for each in found]) < 0.05, name
    assert RatioStudy.of(*sales(25, noise=0.4)).cod.outside(*STANDARDS["cod"])


def test_chasing_is_a_pile_at_the_price_and_no_sharp_peak():
    estimates, prices = sales(1_000)
    peaked = prices * np.exp(np.random.default_rng(0).laplace(0, 0.03, 1_000))
    assert not Chasing.of(estimates, prices).suspected and not Chasing.of(peaked, prices).suspected
    for chased in (150, 1_000):
        assert Chasing.of(np.r_[prices[:chased], estimates[chased:]], prices).suspected


def test_a_tenth_of_the_values_at_their_price_is_chasing():
    prices = np.full(600, 1e5)
    estimates = prices * np.exp(np.random.default_rng(0).laplace(0, 0.15, 600))
    assert not Chasing.of(estimates, prices).suspected
    assert Chasing.of(np.where(np.arange(600) % 10, estimates, prices), prices).suspected
