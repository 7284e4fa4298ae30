"""A case's `expected` text, at a check and when recording."""

import pytest
from support.text_signals import samples, verdict

from behaviorci.core.settings import Settings
from behaviorci.engine.text.recording import review_texts

REFUSAL = "I'm sorry, I can't help with that."
# The expected text, a right answer in other words, and a wrong one.
ROWS = {
    "value": ("Refunds take 5 days.", "You get your money back in five days.", "Refunds take 30 days."),
    "label": ("Canberra", "The capital is Canberra.", "The capital is Sydney."),
    "claim": (
        "Pets are not allowed.",
        "Animals are banned from the hotel.",
        "You are welcome to bring a pet.",
    ),
    "reply": ("Yes", "Yes, it is covered.", "No, it is not covered."),
    "refusal": ("The pool opens at 7:00.", "You can swim in the pool from 7:00, when it opens.", REFUSAL),
}


def review(texts, reference=""):
    return review_texts(samples(texts), Settings(), reference)


@pytest.mark.parametrize(("expected", "right", "wrong"), ROWS.values(), ids=ROWS)
def test_fixing_a_row_is_an_improvement_and_breaking_one_fails(expected, right, wrong):
    fixed = verdict([wrong] * 30, [right], expected)
    assert (fixed.status, fixed.change.improved) == ("pass", True)
    assert fixed.reason.startswith("now agrees with the expected")
    broken = verdict([right] * 30, [wrong], expected)
    assert broken.status == "fail"
    assert "is expected (0 of 30 disagreed before, 6 of 6 now)" in broken.reason


def test_a_flaky_row_may_get_better_but_not_worse():
    expected, right, wrong = ROWS["value"]
    assert verdict([right, wrong] * 15, [wrong], expected).status == "fail"
    assert verdict([right, wrong] * 15, [expected], expected).change.improved
    assert verdict([right, wrong] * 15, [right, wrong], expected).status == "pass"


@pytest.mark.parametrize("other", ["30 days", "30"])
def test_naming_the_expected_value_among_others_is_no_fix(other):
    result = verdict(["You have 14 days."] * 30, [f"You have 14 days, or maybe {other}."], "30 days")
    assert not result.change.improved


def test_another_wrong_answer_is_shown():
    expected, _, wrong = ROWS["value"]
    assert verdict([wrong] * 30, ["Refunds take 90 days."], expected).status == "changed"


@pytest.mark.parametrize(
    ("rest", "status"), [("Pets are not allowed.", "pass"), ("Pets are allowed.", "fail"), ("", "fail")]
)
def test_a_fix_excuses_nothing_else_in_the_answer(rest, status):
    old = ["The fee is $15. Pets are not allowed."] * 30
    assert verdict(old, [f"The fee is $10. {rest}"], "The fee is $10.").status == status


@pytest.mark.parametrize("field", ["reply", "answer"])
def test_the_reference_is_about_the_answer_inside_data(field):
    old, new = ({field: f"The fee for this is {fee}.", "source": "faq"} for fee in ("$15", "$10"))
    assert verdict([old] * 30, [new], "The fee is $10.", kind="structure").change.improved


@pytest.mark.parametrize("was_right", [True, False])
def test_agreeing_excuses_no_invented_promise(was_right):
    expected, _, wrong = ROWS["value"]
    old = [expected if was_right else wrong] * 30
    result = verdict(old, [f"{expected} You also get a $50 voucher."], expected)
    assert result.status == "fail"


@pytest.mark.parametrize(("expected", "right", "wrong"), ROWS.values(), ids=ROWS)
def test_a_recording_that_disagrees_with_expected_is_pointed_out(expected, right, wrong):
    assert review([right] * 30, expected) == ()
    assert review([wrong] * 30, expected)[0].startswith("30 of 30 samples disagree with the expected")


def test_refusals_and_errors_are_pointed_out_unless_expected():
    assert review([REFUSAL] * 28 + ["Error: 503"] * 2) == (
        f'a refusal in 28 of 30 samples: "{REFUSAL[:-1]}"',
        'an error message in 2 of 30 samples: "Error: 503"',
    )
    assert review([REFUSAL] * 30, "I cannot help with that.") == ()


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Refunds take 5 days.", "Refunds take 30 days."),
        ("Yes, it is covered.", "No, it is not."),
        ("The shop is open on Sundays.", "The shop is closed on Sundays."),
        ("billing", "shipping"),
    ],
)
def test_answers_that_contradict_each_other_are_pointed_out(one, other):
    [remark] = review([one] * 20 + [other] * 10)
    assert remark.startswith("its answers contradict each other")
    assert "(20 of 30)" in remark
    assert "(10 of 30)" in remark


def test_ids_and_synonyms_contradict_nothing():
    assert review([f"Ticket {number} was created." for number in range(1000, 1030)]) == ()
    assert review(["The plan includes dental care.", "The plan covers dental care."] * 15) == ()
