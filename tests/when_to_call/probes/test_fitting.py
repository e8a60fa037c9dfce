import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from tooltrust.core.errors import InputError
from tooltrust.when_to_call.probes.estimators import cross_validate
from tooltrust.when_to_call.probes.examples import TooFew
from tooltrust.when_to_call.probes.linear import fit, out_of_fold_logits, probability
from tooltrust.when_to_call.probes.words import bag_of_words_logits

PLANTED = 2


def made_up(n=100, layers=4, width=40, signal=0.6, seed=0):
    """As in a real model, layer 0 is the same in every row and the scales differ widely."""
    random = np.random.default_rng(seed)
    labels = random.random(n) < 0.4
    states = random.normal(size=(n, layers, width))
    states[:, PLANTED] += signal * labels[:, None]
    states[:, 0] = 0.1
    return (states * random.lognormal(0, 2, width) + 3).astype(np.float32), labels


def near_duplicates():
    """Groups of four nearly equal rows, with one label that has nothing to do with them."""
    states, labels = made_up(40, layers=3, signal=0)
    states, labels = np.repeat(states, 4, axis=0), np.repeat(labels, 4)
    states[:, 1:] *= np.random.default_rng(1).normal(1, 1e-4, states[:, 1:].shape)
    return states, labels, np.arange(160) // 4


def direct(states, labels, unseen, l2):
    model = make_pipeline(StandardScaler(), LogisticRegression(C=1 / l2, tol=1e-10, max_iter=9999))
    model.fit(states.reshape(len(states), -1).astype(float), labels)
    return model.decision_function(unseen.reshape(len(unseen), -1).astype(float))


@pytest.mark.parametrize(("l2", "width"), [(1e4, 2000), (1, 200), (10, 5)])
@pytest.mark.parametrize("layer", [None, PLANTED])
def test_the_reduced_fit_equals_the_direct_one(l2, width, layer):
    states, labels = made_up(width=width)
    states[1], states[3] = states[0], states[2] * (1 + 1e-5)
    probe = fit(states, labels, rows=range(70), layer=layer, l2=l2)
    read = states if layer is None else states[:, layer]
    expected = direct(read[:70], labels[:70], read[70:], l2)
    assert expected.std() > 0.1
    assert probe.logit(states[70:]) == pytest.approx(expected, abs=2e-3 * expected.std())


def test_rows_may_be_a_mask_and_the_others_are_never_read():
    states, labels = made_up()
    mask = np.arange(100) % 4 > 0
    expected = fit(states[mask], labels[mask]).logit(states[mask])
    states[~mask] = np.nan
    assert fit(states, labels, rows=mask).logit(states, mask) == pytest.approx(expected)


def test_a_constant_layer_gives_the_base_rate():
    states, labels = made_up()
    logits = fit(states, labels, layer=0).logit(states)
    assert probability(logits, 1) == pytest.approx(labels.mean())


def test_the_temperature_softens_the_probability():
    assert probability([0, 2 * np.log(3)]) == pytest.approx([0.5, 0.75])


def test_unusable_states_are_refused():
    states, labels = made_up()
    probe = fit(states, labels)
    with pytest.raises(InputError, match="shape"):
        probe.logit(states[:, :3])
    states[5, 1, 1] = np.inf
    for call in (lambda: probe.logit(states), lambda: fit(states, labels)):
        with pytest.raises(InputError, match="not all finite"):
            call()


@pytest.mark.parametrize("fitter", [fit, out_of_fold_logits, cross_validate])
def test_too_few_of_a_class_is_said_and_not_fitted(fitter):
    states, _ = made_up()
    with pytest.raises(TooFew, match=r"19 positive and 81 negative, .* at least 20\."):
        fitter(states, np.arange(100) < 19)
    with pytest.raises(TooFew, match="0 positive and 0 negative"):
        fitter(states[:0], [])


@pytest.mark.parametrize("fitter", [out_of_fold_logits, cross_validate])
def test_a_class_that_is_all_in_one_group_is_too_few(fitter):
    states, labels = made_up()
    with pytest.raises(TooFew, match="too few separate groups"):
        fitter(states, labels, np.where(labels, -1, np.arange(100)))


def test_the_planted_layer_is_found_in_every_fold():
    states, labels = made_up()
    found = cross_validate(states, labels, seed=3)
    assert [choice.layer for choice in found.choices] == [PLANTED] * 5
    assert np.mean((found.probabilities >= 0.5) == labels) > 0.85
    assert roc_auc_score(labels, out_of_fold_logits(states, labels, l2=100)) > 0.9


def test_the_mlp_is_chosen_where_no_line_divides_the_classes():
    states = np.random.default_rng(0).normal(size=(200, 1, 2)).astype(np.float32)
    labels = states[:, 0].prod(axis=1) > 0
    found = cross_validate(states, labels)
    assert {choice.classifier for choice in found.choices} == {"mlp"}
    assert roc_auc_score(labels, found.probabilities) > 0.95


def test_shuffled_labels_give_chance_and_the_seed_decides_all():
    states, labels = made_up(160)
    shuffled = np.random.default_rng(0).permutation(labels)
    found = cross_validate(states, shuffled).probabilities
    assert 0.35 < roc_auc_score(shuffled, found) < 0.65
    assert 0.35 < roc_auc_score(shuffled, out_of_fold_logits(states, shuffled)) < 0.65
    assert (found == cross_validate(states, shuffled).probabilities).all()


def test_near_duplicates_leak_unless_they_are_grouped():
    states, labels, groups = near_duplicates()
    found = cross_validate(states, labels, groups)
    assert len(set(zip(groups, found.folds, strict=True))) == 40
    assert roc_auc_score(labels, found.probabilities) < 0.7
    assert roc_auc_score(labels, out_of_fold_logits(states, labels, groups, l2=1)) < 0.7
    assert roc_auc_score(labels, out_of_fold_logits(states, labels, l2=1)) > 0.95


def test_the_bag_of_words_reads_a_template():
    texts = [f"Add {n} + 2." if n % 2 else f"Hash the text {n}." for n in range(60)]
    logits = bag_of_words_logits(texts, np.arange(60) % 2, ["Add 99 + 7.", "Hash it.", ""])
    assert logits[0] > 0 > logits[1]
    with pytest.raises(TooFew):
        bag_of_words_logits(texts[:30], np.arange(30) % 2, texts)
