"""The `accurate` learner: the mean of many randomised searches on the log scale, which is still one formula."""

import math
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from perfkb.influence.atoms import Atoms, Feature, readable
from perfkb.influence.sample import Fit, Sample
from perfkb.influence.search import Search
from perfkb.influence.terms import Term

MEMBERS = 8


def learn(sample: Sample, knowledge: Sequence[Term]) -> Fit:
    atoms, rows = Atoms(sample, readable(sample, knowledge)), len(sample.target)
    scale = "log" if (sample.target > 0).all() else "linear"
    target = np.log(sample.target) if scale == "log" else sample.target
    random, total = np.random.default_rng(0), defaultdict[Feature, float](float)
    for _ in range(MEMBERS):
        search = Search(atoms, target, np.ones(rows), atoms.costs, 6)
        for _ in range(min(rows // 2, 120)):
            if search.loss <= 1e-20 * (target @ target):
                break
            gains = search.candidates()[0]
            if not gains.size or gains.max() < search.loss * math.log(gains.size) / rows:
                break
            search.add(search.candidate(int((gains * (random.random(gains.shape) < 0.3)).argmax())))
        for feature, coefficient in zip(search.features, search.coefficients.tolist(), strict=True):
            total[feature] += coefficient / MEMBERS
    return Fit([(atoms.term(feature), coefficient) for feature, coefficient in total.items()], scale)
