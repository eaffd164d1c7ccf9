"""Held-out scores on the Treasury bill rate, beside Vasicek and CIR models by exact likelihood.

Run `python bench/treasury_score.py FOLDER/DTB3.csv`.
"""

import sys
import warnings

import numpy as np
from scipy import optimize, stats

import driftgp

YEAR = 261  # business days
DAYS = 54 * YEAR  # to the end of 2007; later the rate touches zero, where CIR has no density


def vasicek(start, end, rate, level, b):
    decay = np.exp(-rate / YEAR)
    spread = b * np.sqrt(-np.expm1(-2 * rate / YEAR) / (2 * rate))
    return stats.norm.logpdf(end, level + (start - level) * decay, spread)


def cir(start, end, rate, level, b):
    decay = np.exp(-rate / YEAR)
    scale = b**2 * -np.expm1(-rate / YEAR) / (4 * rate)
    return stats.ncx2.logpdf(end, 4 * rate * level / b**2, start * decay / scale, scale=scale)


def mean_log_density(model, log_parameters, x):
    both = ~np.isnan(x[:-1] + x[1:])
    return model(x[:-1][both], x[1:][both], *np.exp(log_parameters)).mean()


def held_out_score(model, fitted, held_out):
    best = optimize.minimize(
        lambda logs: -mean_log_density(model, logs, fitted),
        np.log([0.2, 5, 1]),
        method="Nelder-Mead",
        options={"fatol": 1e-8},
    )
    return mean_log_density(model, best.x, held_out)


def main(path):
    warnings.simplefilter("ignore", driftgp.ModelWarning)
    x = np.genfromtxt(path, delimiter=",", skip_header=1, usecols=1)[:DAYS]
    year = np.arange(DAYS) // YEAR
    print("| Held out | driftgp | CIR | Vasicek |\n|---|---|---|---|")
    for name, held in {"Every other year": year % 2 == 1, "1994 to 2007": year >= 40}.items():
        fitted, held_out = np.where(held, np.nan, x), np.where(held, x, np.nan)
        scores = [driftgp.fit(fitted, 1 / YEAR).score(held_out, 1 / YEAR)]
        scores += [held_out_score(model, fitted, held_out) for model in (cir, vasicek)]
        print("|", " | ".join([name, *(f"{score:.3f}" for score in scores)]), "|")


if __name__ == "__main__":
    main(sys.argv[1])
