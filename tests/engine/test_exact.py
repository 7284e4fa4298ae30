"""Our tests against SciPy's."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special, stats

from behaviorci.core.verdicts import Grounds, Standing, Verdict
from behaviorci.engine.evidence import INTERVAL_Z, POWER_Z, normal_tail
from behaviorci.engine.exact import feature_pvalue, fisher_drop, midranks, pearson_tail, permutation_drop
from behaviorci.engine.paired import _owens_t, signed_rank_drop
from behaviorci.engine.pooled import Stratum, stratified_pvalue
from behaviorci.engine.rates import wilson
from behaviorci.engine.rulings import corrected_together
from behaviorci.engine.schedule import CASE_SHARE
from behaviorci.engine.scores import mean_difference, t_margin

counts = st.integers(0, 60)
grades = st.lists(st.integers(0, 10), min_size=2, max_size=6).map(
    lambda values: np.array(values, dtype=float)
)


def scipy_permutation(old, new, resamples=np.inf):
    def difference(a, b, axis):
        return b.mean(axis) - a.mean(axis)

    return stats.permutation_test(
        (old, new), difference, alternative="less", n_resamples=resamples, random_state=0
    ).pvalue


@given(counts, counts, counts, counts)
def test_fisher(a, b, c, d):
    expected = stats.fisher_exact([[a + 1, b], [c, d + 1]], alternative="greater").pvalue
    assert fisher_drop(a + 1, a + b + 1, c, c + d + 1) == pytest.approx(expected, rel=1e-6)


@given(grades, grades)
def test_permutation(old, new):
    assert permutation_drop(old, new) == pytest.approx(scipy_permutation(old, new))


@pytest.mark.parametrize("size", [30, 300])
def test_permutation_on_skewed_scores_counted_or_approximated(size):
    rng = np.random.default_rng(size)
    old, new = -rng.lognormal(0, 1, size), -rng.lognormal(0.25, 1, size // 2)
    assert permutation_drop(old, new) == pytest.approx(
        scipy_permutation(old, new, 20_000), rel=0.25, abs=0.002
    )


def test_ranks_give_mann_whitney_far_into_the_tail():
    rng = np.random.default_rng(0)
    old, new = rng.normal(0, 1, 30), rng.normal(-2.5, 1, 40)
    ranks = midranks(np.concatenate((old, new)))
    expected = stats.mannwhitneyu(new, old, alternative="less", method="exact").pvalue
    assert expected < 1e-10 and permutation_drop(ranks[:30], ranks[30:]) == pytest.approx(
        expected, rel=1e-6, abs=0
    )


@pytest.mark.parametrize(("size", "method"), [(25, "exact"), (400, "approx")])
def test_wilcoxon(size, method):
    differences = np.random.default_rng(1).normal(-0.1, 1, size)
    expected = stats.wilcoxon(differences, alternative="less", method=method, correction=True).pvalue
    assert signed_rank_drop(differences) == pytest.approx(expected, rel=1e-6)


@pytest.mark.parametrize("freedom", [1, 1.3, 2, 2.5, 4, 9, 29, 500, 10**6])
def test_students_quantile(freedom):
    assert t_margin(1, freedom) == pytest.approx(stats.t.ppf(0.975, freedom), rel=1e-7)


@pytest.mark.parametrize("height", [0, -1.6, -4, -12])
@pytest.mark.parametrize("slope", [0, 0.05, 0.4, 1])
def test_owens_t(height, slope):
    assert _owens_t(height, slope) == pytest.approx(special.owens_t(height, slope), rel=1e-6, abs=0)


@pytest.mark.parametrize("z", [3, 0, -2, -30])
def test_tails(z):
    assert normal_tail(z) == pytest.approx(stats.norm.cdf(z), rel=1e-9, abs=0)
    assert pearson_tail(z, -0.4) == pytest.approx(stats.pearson3.cdf(z, -0.4), rel=1e-6, abs=1e-15)


def test_named_normal_scores():
    assert pytest.approx(stats.norm.ppf([0.975, 0.8]), abs=0.002) == [INTERVAL_Z, POWER_Z]


@given(counts, counts)
def test_wilson(hits, misses):
    count = hits + misses + 1
    expected = stats.binomtest(hits, count).proportion_ci(method="wilson")
    assert wilson(hits / count, count) == pytest.approx(tuple(expected), abs=1e-6)


@given(grades)
def test_midranks(values):
    assert midranks(values).tolist() == stats.rankdata(values).tolist()


@pytest.mark.parametrize("seed", range(20))
def test_benjamini_hochberg(seed):
    pvalues = np.random.default_rng(seed).uniform(0, 0.05, 8)
    cases = [
        Verdict(str(p), "inconclusive", 0, grounds=Grounds(pvalue=p), standing=Standing(borderline=True))
        for p in pvalues
    ]
    adjusted = stats.false_discovery_control([*pvalues, 1, 1])[:8]
    expected = adjusted <= CASE_SHARE * cases[0].settings.alpha
    assert [case.status == "fail" for case in corrected_together(cases, family=10)] == expected.tolist()


def test_welch_interval():
    old, new = np.random.default_rng(2).normal(0, 1, 30), np.array([1.0, 3.0, 2.5])
    expected = stats.ttest_ind(new, old, equal_var=False).confidence_interval()
    assert mean_difference(old, new)[1:] == pytest.approx(tuple(expected))


def test_feature_and_suite_pvalues_are_valid_on_noise():
    rng = np.random.default_rng(3)
    features = [feature_pvalue(rng.random((40, 50)) < rng.random(50), 30) for _ in range(600)]
    suites = [
        stratified_pvalue(
            [Stratum("", list(values[3:]), list(values[:3]), 1, 1) for values in rng.poisson(0.3, (6, 33))]
        )
        for _ in range(600)
    ]
    for pvalues in (features, suites):
        assert 0.01 < np.mean(np.array(pvalues) <= 0.05) < 0.07
