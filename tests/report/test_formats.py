"""What a reader needs to know is in every format."""

import dataclasses
import html
import re
from functools import partial

import pytest
from support.report_results import (
    amended,
    bare_case,
    edited_prompt,
    output_case,
    rate_case,
    replayed,
    run,
    score_case,
    with_change,
)

from behaviorci.core.samples import Sample
from behaviorci.core.traffic import ModelUsage, Traffic, Usage
from behaviorci.core.verdicts import Blame, Flaw
from behaviorci.report.html import html_report
from behaviorci.report.junit import junit_report
from behaviorci.report.markdown import markdown_report
from behaviorci.report.text import text_report

FORMATS = [text_report, markdown_report, html_report, junit_report]
SLOWER = score_case("slow", "seconds", [1.0] * 5, [3.0] * 5, "lower_better")


def read(report, results):
    """The report's words, without markup."""
    text = report(results)
    if report is html_report:
        text = re.sub(r"(?s)<(script|style)>.*?</\1>|<[^>]*>", "", text)
    return " ".join(html.unescape(text).replace("`", "").replace("**", "").split())


def missed(*reasons):
    return tuple(Sample(None, {"pass rate": 0.0}, reasons={"pass rate": why}) for why in reasons)


@pytest.mark.parametrize("report", FORMATS)
@pytest.mark.parametrize(
    ("case", "expected"),
    [
        pytest.param(
            output_case(status="changed"),
            ["within 30 business days", "--behaviorci-update"],
            id="changed",
        ),
        pytest.param(
            output_case(blame=Blame("both", "it says 6 days")),
            ["The base commit fails too: it says 6 days"],
            id="base fails",
        ),
        pytest.param(
            rate_case(others=(SLOWER.change,)),
            ["pass rate went from 97% (29 of 30) to 45% (9 of 20); seconds went from 1 to 3"],
            id="two signals",
        ),
        pytest.param(
            with_change(score_case("a", "rubric", [2] * 5, [5] * 5, status="pass"), improved=True),
            ["rubric went from 2 to 5", "1 improved", "--behaviorci-update"],
            id="improved",
        ),
        pytest.param(
            rate_case(
                samples=4,
                draws=missed(
                    "t.py:9: assert 512 < 400",
                    "t.py:9: assert 530 < 400\nt.py:12: no source cited",
                    "t.py:9: assert 530 < 400",
                    "the test returned 0",
                ),
            ),
            ["3 of 4 samples: t.py:9: assert 530 < 400", "1 of 4 samples: t.py:12: no source cited"],
            id="assertions",
        ),
        pytest.param(
            score_case("a", "rubric", [4, 5], [2, 1, 5], reasons=["Vague.", "Invents a fee.", "Great."]),
            ["rubric 1: Invents a fee.", "rubric 2: Vague."],
            id="judge",
        ),
        pytest.param(
            with_change(
                output_case(), flaws=(Flaw(0, "a refusal"), Flaw(4, "a refusal"), Flaw(2, "cut off"))
            ),
            ["Samples 1 and 5 of 6: a refusal", "Sample 3 of 6: cut off"],
            id="flaws",
        ),
        pytest.param(
            output_case(traffic=edited_prompt()),
            [
                "system prompt changed",
                "Refunds take 30 days.",
                "200 tokens a sample (was 100)",
                "$2.00 for 1,000 samples (was $1.00)",
            ],
            id="request",
        ),
        pytest.param(
            output_case(traffic=replayed(6)),
            ["sent the same requests", "2026-03-03 (12 days old)", "look at the code around the call"],
            id="replayed",
        ),
        pytest.param(
            bare_case("a", "pass", traffic=Traffic(obstacle="the system prompt holds today's date")),
            ["cannot be replayed: the system prompt holds today's date"],
            id="obstacle",
        ),
        pytest.param(
            bare_case("a", "recorded", notes=("It always refuses.",)),
            ["It always refuses.", "1 recording deserves a look"],
            id="doubtful recording",
        ),
        pytest.param(rate_case(pvalue=5.7e-5), ["about 1 run in 18,000 (p = 0.000057)"], id="p-value"),
        pytest.param(
            rate_case(status="pass", reason="no regression"),
            ["97% → 45%, which could be chance with 20 samples"],
            id="green drop",
        ),
        pytest.param(
            with_change(amended(SLOWER, status="pass"), caught="a rise of 0.86", severity=0.5),
            ["a rise of 0.86 seconds", "less than min_effect"],
            id="unit",
        ),
    ],
)
def test_it_is_said(report, case, expected):
    text = read(report, run(case))
    assert [phrase for phrase in expected if phrase not in text] == []


@pytest.mark.parametrize("report", FORMATS)
def test_a_replayed_pass_does_not_claim_to_have_checked_the_model(report):
    text = read(report, run(rate_case(status="pass", traffic=replayed(21))))
    assert "The model was not asked again" in text
    assert "a drop of 49 points" not in text


@pytest.mark.parametrize("report", FORMATS)
def test_rounding_error_is_not_shown_as_a_change(report):
    case = score_case("a", "cost", [0.3] * 3, [0.1 + 0.2] * 3, status="pass")
    assert not re.search(r"\de-\d", read(report, run(case)))


@pytest.mark.parametrize("report", FORMATS[:3])
def test_a_change_in_the_request_is_shown_once(report):
    cases = [rate_case(f"case{index}", traffic=edited_prompt()) for index in range(12)]
    contexts = [
        bare_case(f"rag{index}", "pass", traffic=edited_prompt("old", f"passage {index}", "the context"))
        for index in range(30)
    ]
    text = read(report, run(*contexts, *cases))
    assert text.count("Refunds take 30 days.") == len(re.findall(r"passage \d", text)) == 1
    assert text.index("The system prompt changed in 12 cases") < text.index("The context changed in 30 cases")


@pytest.mark.parametrize("report", FORMATS[:2])
def test_a_large_green_run_shows_what_its_cases_took_in_and_their_notes(report):
    cases = [
        bare_case(f"same{index}", "recorded", reason="30 samples; the same as before") for index in range(20)
    ]
    cases += [
        output_case("moved", status="recorded"),
        bare_case("slower", "recorded", reason="30 samples; 2 s"),
    ]
    cases += [bare_case(f"noted{index}", "pass", notes=("rubric is not gated yet.",)) for index in range(20)]
    in_view = re.sub(r"<details>.*?</details>", "", read(report, run(*cases)))
    assert in_view.count("rubric is not gated yet.") == 1
    assert "within 30 business days" in in_view
    assert "slower: 30 samples; 2 s" in in_view
    assert "the same as before" not in in_view


@pytest.mark.parametrize("report", [partial(text_report, offers_refresh=True), markdown_report])
def test_a_harmless_prompt_edit_is_told_how_to_replay_again(report):
    assert "--behaviorci-refresh" in read(report, run(bare_case("a", "pass", traffic=edited_prompt())))
    assert "--behaviorci-refresh" not in read(report, run(output_case(traffic=edited_prompt())))


def test_a_refresh_is_offered_for_a_case_without_exchanges_but_not_for_a_shared_fixtures_requests():
    def report(traffic):
        return text_report(run(bare_case("a", "pass", traffic=traffic)), offers_refresh=True)

    assert "--behaviorci-refresh" in report(Traffic(Usage(4), after=Usage(4), after_samples=4))
    assert "--behaviorci-refresh" not in report(Traffic(Usage(1)))


@pytest.mark.parametrize("report", FORMATS[:3])
def test_samples_requests_and_tokens_are_counted_apart(report):
    results = run(
        output_case(traffic=edited_prompt()), amended(bare_case("a", "pass", traffic=replayed()), calls=0)
    )
    assert "9 samples (3 replayed) · 6 requests · 1,200 tokens · about $0.012" in read(report, results)


def test_tokens_that_were_not_all_reported_are_a_lower_bound():
    usage = Usage(2, 100, models=(ModelUsage("small-1", answers=2, unmetered=1),))
    assert "at least 100 tokens" in text_report(run(bare_case("a", "pass", traffic=Traffic(usage))))


@pytest.mark.parametrize("report", FORMATS[:3])
def test_the_worst_harm_comes_first(report):
    leak = with_change(output_case("leak"), new_example="The password is [redacted].", finding="a key")
    rule = bare_case("rule", "fail", rule=True, reason="required 'x' is missing in 3 of 3 samples")
    cases = [leak, rule, output_case("fact"), rate_case("quality"), SLOWER]
    cases = [dataclasses.replace(case, id=f"case_{case.id}", source=None) for case in cases]
    named = re.findall(r"case_\w+", read(report, run(*reversed(cases))))
    assert list(dict.fromkeys(named)) == [case.id for case in cases]


@pytest.mark.parametrize("report", FORMATS[:3])
def test_a_green_run_says_how_closely_it_looked(report):
    cases = [rate_case(f"case{index}", "pass") for index in range(12)]
    cases[3] = with_change(amended(cases[3], samples=4), caught="a drop of 60 points")
    expected = (
        "12 cases passed on 4 to 20 new samples each, which would catch a drop of 60 points in pass rate"
    )
    assert expected in read(report, run(*cases))


@pytest.mark.parametrize("report", FORMATS[:3])
def test_compared_files_get_their_table_and_no_advice_about_baselines(report):
    table = (("", "a.csv", "b.csv"), ("accuracy", "94%", "86%"))
    text = read(report, run(rate_case(), compared=("a.csv", "b.csv"), table=table))
    assert re.search(r"accuracy\W*94%\W*86%", text)
    assert "b.csv against a.csv" in text
    assert "pytest" not in text
