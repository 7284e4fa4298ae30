"""The statistics of a text signal, and its settings."""

import itertools
import os
import random
import subprocess
import sys

import pytest
from support.text_signals import fails, text_signal

from behaviorci.core.errors import BehaviorError
from behaviorci.engine.text.evidence import token_pvalue

GOOD = "Refunds arrive within 5 business days."
BAD = "Refunds arrive within 30 business days."
REWORDED = "You will get your money back within five business days."
REFUSAL = "I'm sorry, I can't help with that."
POOL = [GOOD, GOOD, GOOD, BAD, BAD, REWORDED, REFUSAL, REFUSAL, "", "Ja, in fünf Tagen."]


def mixed(bad, count, text=BAD):
    return [text] * bad + [GOOD] * (count - bad)


def test_the_pvalue_is_valid_over_every_split():
    pvalues = []
    for chosen in itertools.combinations(range(len(POOL)), 4):
        old, new = [t for i, t in enumerate(POOL) if i not in chosen], [POOL[i] for i in chosen]
        pvalues.append(token_pvalue(old, new))
    assert min(pvalues) < 0.5
    for level in set(pvalues):
        assert sum(pvalue <= level for pvalue in pvalues) / len(pvalues) <= level + 1e-9


def test_the_pvalue_is_valid_for_texts_of_many_features():
    rng = random.Random(0)
    words = ["".join(rng.choices("bcdfg", k=5)) for _ in range(60)]
    pool = [" ".join(rng.sample(words, 15)) for _ in range(200)]
    draws = [rng.sample(pool, 41) for _ in range(300)]
    assert sum(token_pvalue(texts[:30], texts[30:]) <= 0.05 for texts in draws) <= 0.05 * len(draws)


def test_the_pvalue_has_no_floor():
    assert text_signal([GOOD] * 30, [BAD] * 42).pvalue() < 1e-19


@pytest.mark.parametrize("new", [GOOD, GOOD.upper(), f"**{GOOD}**"])
def test_texts_that_are_alike_take_no_alpha(new):
    signal = text_signal([GOOD] * 30, [new] * 3, threshold=1.0)
    assert signal.settled()
    assert signal.pvalue() is None
    assert not signal.change().reworded


def test_a_partial_change_is_a_rise_in_a_rate():
    signal = text_signal(mixed(3, 30), mixed(21, 42))
    change = signal.change()
    assert not signal.settled()
    assert (change.affected, change.effect, change.severity) == (21, pytest.approx(-0.4), 4)
    assert change.ci_low < change.effect < change.ci_high < 0
    assert change.summary == '"5 business days" (27 of 30) became "30 business days" (21 of 42)'
    assert (change.old_example, change.new_example) == (GOOD, BAD)


def test_refusals_are_counted_against_the_baselines_own():
    change = text_signal(mixed(2, 30, REFUSAL), [REFUSAL] * 20 + [""] + [GOOD] * 21).change()
    assert change.summary == (
        f'a refusal in 20 of 42 samples (2 of 30 before): "{REFUSAL[:-1]}"; 1 more changed in other ways'
    )
    assert text_signal(mixed(15, 30, REFUSAL), mixed(20, 42, REFUSAL)).change().severity < 1


def test_a_suspect_sample_needs_more_clean_ones():
    assert not text_signal([GOOD] * 30, [GOOD] * 2).settled()
    assert not text_signal([GOOD] * 30, mixed(1, 6)).settled()
    assert text_signal([GOOD] * 30, mixed(1, 10)).settled()


def test_rewording_is_marked_and_does_not_convict_one_stray_sample():
    assert text_signal([GOOD] * 30, [REWORDED] * 3).change().reworded
    signal = text_signal([GOOD] * 30, [REWORDED] * 5 + [BAD])
    assert signal.pvalue() < 1e-4
    assert not fails(signal)


def test_a_smaller_detect_takes_more_samples():
    assert not text_signal([GOOD] * 30, [GOOD] * 8, detect=0.2).settled()
    signal = text_signal([GOOD] * 30, [GOOD] * 9, detect=0.2)
    assert signal.settled()
    assert signal.change().caught == "a change in 20% of samples"


def test_min_effect_is_the_floor():
    assert fails(text_signal([GOOD] * 30, mixed(21, 42), min_effect=0.5))
    assert not fails(text_signal([GOOD] * 30, mixed(21, 42), min_effect=0.6))


def test_threshold_fails_a_real_drift_that_no_fact_explains():
    signal = text_signal([GOOD] * 30, [REWORDED] * 6, threshold=0.95)
    assert fails(signal)
    assert signal.change().summary.endswith("is below 0.95")
    assert text_signal([GOOD] * 30, [REWORDED] * 3, threshold=0.3).settled()


def test_the_chosen_embedding_model_is_used_and_only_when_nothing_else_decides():
    assert text_signal([GOOD] * 30, [f"Sure! {GOOD}"] * 3, embedding_model="missing").settled()
    assert fails(text_signal([GOOD] * 30, [BAD] * 6, embedding_model="missing"))
    with pytest.raises(BehaviorError, match="'missing'"):
        text_signal(
            ["Your order has shipped."] * 30, ["Penguins eat fish."] * 3, embedding_model="missing"
        ).settled()


def test_the_harmful_samples_are_named_with_their_reasons():
    flaws = text_signal([GOOD] * 30, [GOOD, BAD, REFUSAL, GOOD, BAD, BAD]).change().flaws
    became = '"5 business days" became "30 business days"'
    assert [(flaw.sample, flaw.reason) for flaw in flaws] == [
        (1, became),
        (2, "a refusal"),
        (4, became),
        (5, became),
    ]


@pytest.mark.parametrize(("old", "new"), [([], [GOOD]), ([GOOD, BAD], [])])
def test_a_side_without_texts_proves_nothing(old, new):
    signal = text_signal(old, new)
    assert signal.pvalue() is None
    assert signal.change().severity == 0


def test_the_result_does_not_depend_on_the_hash_seed():
    script = (
        "from support.text_pairs import HARMFUL; from support.text_signals import text_signal\n"
        "for old, new in map(HARMFUL.get, ['number', 'unit', 'date', 'label', 'refusal']):\n"
        "    signal = text_signal([old] * 27 + [new] * 3, [new] * 6); print(signal.pvalue(), signal.change())"
    )
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(sys.path), "PYTHONUTF8": "1"}
    outputs = {
        subprocess.check_output([sys.executable, "-c", script], env={**environment, "PYTHONHASHSEED": seed})
        for seed in "12"
    }
    assert len(outputs) == 1
