"""Smooths noisy levels over time as a random walk with a fading trend and seasons. Times are in years from 0."""

from itertools import product

import numpy as np

# Yearly standard deviations that are tried for each of the three.
_WALKS = (0.003, 0.01, 0.02, 0.04, 0.1)
_TRENDS = (0.01, 0.03, 0.06, 0.12, 0.3)
_SEASONS = (0.0, 0.01, 0.025)
_LEAST_YEARS_FOR_SEASONS = 2
_LEAST_ODDS = 0.01


def smoothed(
    times: np.ndarray, levels: np.ndarray, noise: np.ndarray, wanted: np.ndarray, trend_years: float
) -> tuple[np.ndarray, np.ndarray]:
    """The path and its variance at the `wanted` times, from `levels` seen at `times` with the variances `noise`."""
    seasons = _SEASONS if np.ptp(times) >= _LEAST_YEARS_FOR_SEASONS else _SEASONS[:1]
    choices = list(product(_WALKS, _TRENDS, seasons))
    among_seen = _kernels(times, times, trend_years)
    across = _kernels(wanted, times, trend_years)

    def noisy(sizes: tuple[float, ...]) -> np.ndarray:
        return _covariance(sizes, among_seen) + np.diag(noise)

    def deviance(sizes: tuple[float, ...]) -> float:
        covariance = noisy(sizes)
        return float(np.linalg.slogdet(covariance)[1] + levels @ np.linalg.solve(covariance, levels))

    deviances = np.array([deviance(sizes) for sizes in choices])
    odds = np.exp((deviances.min() - deviances) / 2)
    likely = np.flatnonzero(odds > _LEAST_ODDS)
    path = np.zeros(len(wanted))
    for at in likely:  # averaged, so that one lucky choice cannot set the forecast
        path += odds[at] * _covariance(choices[at], across) @ np.linalg.solve(noisy(choices[at]), levels)

    best = choices[np.argmax(odds)]
    cross = _covariance(best, across)  # wanted x seen
    explained = (cross * np.linalg.solve(noisy(best), cross.T).T).sum(axis=1)
    prior = np.diag(_covariance(best, _kernels(wanted, wanted, trend_years)))
    return path / odds[likely].sum(), prior - explained


def _covariance(sizes: tuple[float, ...], kernels: np.ndarray) -> np.ndarray:
    """The 1 is for the unknown level at time 0."""
    return 1 + np.tensordot(np.square(sizes), kernels, 1)


def _kernels(first: np.ndarray, second: np.ndarray, memory: float) -> np.ndarray:
    """(walk, trend, seasons) x first x second. The trend is an integrated Ornstein-Uhlenbeck process."""
    s = first[:, None]
    t = second[None]
    walk = np.minimum(s, t)
    fading = np.exp(-s / memory) + np.exp(-t / memory) - np.exp(-np.abs(s - t) / memory) - 1
    trend = 2 * memory * walk + memory**2 * fading
    turn = 2 * np.pi * (s - t)
    seasons = 0.8 * np.cos(turn) + 0.2 * np.cos(2 * turn)
    return np.stack([walk, trend, seasons])
