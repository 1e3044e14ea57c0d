"""Prints how well `influence(learn)` and Optuna's importances order planted hyperparameters.

It needs Optuna and scikit-learn.
"""

import math
import random
import statistics
import tempfile
import warnings
from pathlib import Path

import optuna
from scipy.stats import kendalltau

import perfkb

STUDIES = 5
TRIALS = 150
PLANTED = {"lr": 1.6, "depth": 0.8, "optimizer": 0.4, "norm": 0.2, "idle": 0.0}
"""How far each moves the objective. Optuna does not rank `momentum`, which only sgd has."""
SAMPLERS = {"random": optuna.samplers.RandomSampler, "TPE": optuna.samplers.TPESampler}
FAILING, PRUNED = 0.05, 0.15


def study_of(sampler, seed):
    chance = random.Random(seed)

    def objective(trial):
        shares = {
            "lr": (math.log10(trial.suggest_float("lr", 1e-5, 1e-1, log=True)) + 3) ** 2 / 4,
            "depth": (trial.suggest_int("depth", 1, 8) - 1) / 7,
            "optimizer": trial.suggest_categorical("optimizer", ["adam", "sgd"]) == "sgd",
            "norm": trial.suggest_categorical("norm", [True, False]),
            "idle": trial.suggest_float("idle", 0, 1),
        }
        value = 1 + sum(PLANTED[name] * share for name, share in shares.items())
        if shares["optimizer"]:
            value += 0.1 * (trial.suggest_float("momentum", 0, 1) - 0.5)
        fate = chance.random()
        if fate < FAILING:
            raise ArithmeticError
        if fate < FAILING + PRUNED:
            trial.report(0, step=0)
            raise optuna.TrialPruned
        return value + chance.gauss(0, 0.02)

    study = optuna.create_study(sampler=sampler(seed=seed))
    study.optimize(objective, TRIALS, catch=[ArithmeticError])
    return study


def orders_of(study):
    with tempfile.TemporaryDirectory() as folder:
        kb = perfkb.open(Path(folder) / "kb.duckdb")
        kb.import_(study.trials_dataframe(), name="study")
        ours = {row["option"]: row["influence"] for row in kb.query("influence(learn)").rows}
    fanova = optuna.importance.FanovaImportanceEvaluator(seed=0)
    found = {
        "perfkb": ours,
        "Optuna, fANOVA": optuna.importance.get_param_importances(study, evaluator=fanova),
        "Optuna, default": optuna.importance.get_param_importances(study),
    }
    return {method: [sizes[name] for name in PLANTED] for method, sizes in found.items()}


def main():
    warnings.simplefilter("ignore")
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    print("| Sampler | Method | Planted order found | Kendall's tau with it | First two found |")
    print("|---|---|---|---|---|")
    for name, sampler in SAMPLERS.items():
        studies = [orders_of(study_of(sampler, seed)) for seed in range(STUDIES)]
        for method in studies[0]:
            planted = [kendalltau(each[method], [*PLANTED.values()])[0] for each in studies]
            leading = sum(each[method][:2] == sorted(each[method])[:-3:-1] for each in studies)
            exact = sum(math.isclose(tau, 1) for tau in planted)
            cells = (
                f"{exact} of {STUDIES} | {statistics.mean(planted):.2f} | {leading} of {STUDIES}"
            )
            print(f"| {name} | {method} | {cells} |")


if __name__ == "__main__":
    main()
