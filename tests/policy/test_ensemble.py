import numpy as np

from tactgate.fitting.features.members import fit_ensemble
from tactgate.policy.ensemble import Ensemble, Member
from tactgate.stats.candidates import NO_PRIMARY, Candidates, Samples
from tactgate.stats.labelled import LabelledItems

ENSEMBLE = Ensemble((Member("b", 2, 1, 1), Member("a", 4, 1, 0.8)))


def samples_of(*items):
    """`a1` is answer 1 of model a; `a-` is a failed sample, and `?1` names no model."""
    cells = [cell for item in items for cell in item.split()]
    models = tuple(sorted({cell[0] for cell in cells} - {"?"}))
    return Samples(
        np.array([len(item.split()) for item in items]),
        np.array([-1 if cell[1] == "-" else int(cell[1]) for cell in cells]),
        list("012"),
        np.arange(3),
        {},
        np.full(len(items), NO_PRIMARY),
        np.array([-1 if cell[0] == "?" else models.index(cell[0]) for cell in cells]),
        models,
    )


def ensemble_of(*items):
    samples, count = samples_of(*items), len(items)
    return fit_ensemble(
        LabelledItems(samples, samples.spelling == 1, np.zeros(count), np.arange(count))
    )


def test_dev_gives_the_models_by_accuracy_with_their_usual_samples():
    found = ensemble_of("a0 a1 b1", "a- a- b1", "a0 a0 a1", "a0 a0 b1 b0")
    assert found.members == (Member("b", 1, 0.75, 0.75), Member("a", 2, 1, 0.75))
    assert ensemble_of("?0 ?1") is None


def test_samples_short_of_devs_count_as_failed():
    features = ENSEMBLE.features(Candidates(samples_of("a0 a0 b1", "b1 b1 b1 b2 a2")))
    assert features["model=a:share"].tolist() == [0.5, 0, 0, 0.25]
    assert features["model=b:share"].tolist() == [0, 0.5, 0.75, 0.25]
    assert features["model=b:gave"].tolist() == [0, 1, 1, 1]


def test_a_model_is_absent_only_in_a_way_that_dev_never_saw():
    samples = samples_of("a0 b0", "a- b0", "a0 b-", "b0 b0", "a0 b0 c0", "a0 b0 ?0")
    assert ENSEMBLE.absent(samples).tolist() == [0, 0, 1, 1, 0, 0]
    assert ENSEMBLE.unknown(samples).tolist() == [0, 0, 0, 0, 1, 1]


def test_a_lone_model_needs_no_name_but_notices_another():
    ensemble, samples = Ensemble((Member("a", 2, 1, 1),)), samples_of("a0 a0", "?0 ?0", "a0 b0")
    assert ensemble.unknown(samples).tolist() == [0, 0, 1]
    assert not ensemble.absent(samples).any()
    assert not ensemble.features(Candidates(samples))


def test_draws_take_turns_in_proportion_and_keep_each_models_order():
    assert "".join(ENSEMBLE.draws()) == "baabaa"
    samples = samples_of("a0 a0 a0 a0 b0 b0", "a0 b0 b0 b0 c0")
    assert ENSEMBLE.turn(samples).tolist() == [1, 2, 4, 5, 0, 3, 1, 0, 3, 9, 10]


def test_one_models_samples_keep_every_item():
    own, rows = ENSEMBLE.alone("b").narrow(samples_of("a0 b1 b2", "a0", "b0"))
    assert (own.sizes.tolist(), rows.tolist()) == ([2, 0, 1], [1, 2, 4])
    assert own.spelling.tolist() == [1, 2, 0]
