"""Dev tables for tests of gates, without any fit."""

import numpy as np

from studies import samples_of
from tactgate.fitting.gates.cross_fitting import CrossFitted
from tactgate.policy.evaluator import StagedPolicy
from tactgate.policy.features import FeatureSpec
from tactgate.policy.gates import Gate
from tactgate.policy.guards import GuardsOfFormat
from tactgate.policy.votes import Majority
from tactgate.stats.candidates import Candidates

UNGUARDED = StagedPolicy(FeatureSpec(), Majority(), Gate(""), GuardsOfFormat(format=1))


def signals_of(answers, confidences=None):
    return UNGUARDED.decide(Candidates(samples_of(answers, confidences)))


def measured(table):
    return CrossFitted(UNGUARDED, {"ungraded": np.zeros(len(table["correct"]), bool)} | table)
