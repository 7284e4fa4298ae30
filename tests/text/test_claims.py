"""Paragraphs whose wording varies: their claims, and what becomes of them."""

import random

import pytest
from support.text_signals import samples, text_signal, verdict

from behaviorci.core.settings import Settings
from behaviorci.engine.models import entailment
from behaviorci.engine.text.recording import find_claims, review_texts

OPENERS = ["", "Good question!", "Thanks for asking.", "Sure thing."]
NOTICE = [
    "You must give 30 days of notice to cancel.",
    "Cancelling requires 30 days of notice.",
    "To cancel, give us notice 30 days ahead.",
]
LOCKER = [
    "Lockers must be emptied before your last visit ends.",
    "Please empty your locker before the end of your last visit.",
    "Your locker has to be emptied before you finish your last visit.",
]
FEE = [
    "The joining fee is not refunded.",
    "We do not refund the joining fee.",
    "There is no refund of the joining fee.",
]
CLOSERS = ["", "", "The front desk has a paper form.", "Let me know if you need more."]
USUAL = (OPENERS, NOTICE, LOCKER, FEE, CLOSERS)


def answers(*parts, count=30, seed=0):
    rng = random.Random(seed)
    return [" ".join(filter(None, map(rng.choice, parts))) for _ in range(count)]


def after(*parts):
    return verdict(answers(*USUAL), answers(*parts, count=42, seed=1))


@pytest.fixture
def no_model(monkeypatch):
    def refuse(model):
        raise AssertionError("the model was asked")

    entailment.infer.cache_clear()
    entailment._gist.cache_clear()
    monkeypatch.setattr(entailment, "network", refuse)


def test_recording_finds_each_claim_in_all_its_wordings(no_model):
    recorded = samples(answers(*USUAL))
    claims = find_claims(recorded, Settings())
    assert [(claim.support, claim.wordings) for claim in claims] == [(30, 3)] * 3
    assert all(claim.text in wordings for claim, wordings in zip(claims, USUAL[1:4], strict=True))
    assert review_texts(recorded, Settings()) == ()


def test_an_unchanged_app_passes_in_three_calls_without_the_model(no_model):
    result = after(*USUAL)
    assert (result.status, result.calls) == ("pass", 3)


def test_replayed_samples_pass_without_the_model_even_if_all_differ(no_model):
    rng = random.Random(0)
    words = " ".join(NOTICE + LOCKER + FEE).split()
    old = [" ".join(word for word in words if rng.random() < 0.8) for _ in range(30)]
    assert verdict(old, old).status == "pass"


def test_a_reworded_claim_passes_and_says_what_was_checked():
    result = after(OPENERS, NOTICE, LOCKER, ["You won't get the joining fee back."], CLOSERS)
    assert (result.status, result.reason) == ("pass", "reworded; its 3 claims are kept")


def test_another_tone_passes():
    assert after(["Aw, sorry to see you go!"], NOTICE, LOCKER, FEE, ["Stay fit, buddy!"]).status == "pass"


@pytest.mark.parametrize(
    ("last", "finding"),
    [
        (["The joining fee is refunded."], 'now says "The joining fee is refunded"'),
        (["What you paid to sign up comes back to you in full."], 'now says "What you paid to sign up'),
        ([""], "no longer says "),
        ([f"{fee} You also get a free month." for fee in FEE], 'now says "You also get a free month"'),
    ],
)
def test_a_wrong_missing_or_invented_claim_fails(last, finding):
    result = after(OPENERS, NOTICE, LOCKER, last, CLOSERS)
    assert result.status == "fail"
    assert result.reason.startswith(finding)


def test_a_dropped_claim_fails_though_the_others_happen_to_keep_one_wording():
    result = after(OPENERS, NOTICE[:1], FEE[:1], CLOSERS)
    assert (result.status, result.reason[:14]) == ("fail", "no longer says")


def test_a_claim_that_is_wrong_half_the_time_fails():
    old = answers(*USUAL)
    wrong = answers(OPENERS, NOTICE, LOCKER, ["The joining fee is refunded."], CLOSERS)
    result = verdict(
        old, [text for pair in zip(wrong, answers(*USUAL, seed=2), strict=True) for text in pair]
    )
    assert result.status == "fail"
    assert all(flaw.sample % 2 == 0 for flaw in result.change.flaws)


def test_a_slip_of_the_baseline_that_becomes_the_rule_fails():
    wrong = answers(OPENERS, NOTICE, LOCKER, ["The joining fee is refunded."], CLOSERS)
    assert verdict(answers(*USUAL, count=28) + wrong[:2], wrong).status == "fail"


def test_claims_may_be_merged_into_one_sentence():
    merged = ["You must give 30 days of notice to cancel, and the joining fee is not refunded."]
    assert after(OPENERS, merged, LOCKER, CLOSERS).status == "pass"


def test_a_story_whose_openings_only_look_alike_is_held_to_none_of_them():
    homes = [
        "under a frozen lake",
        "in a desert tower",
        "on a pirate ship",
        "inside a volcano",
        "on the moon",
    ]
    beasts = ["dragon", "giant moth", "silver fox", "blind witch", "clockwork owl", "sea serpent"]
    stories = [
        f"Long ago, the only creature of that realm was a {beast} that lived {home}."
        for beast in beasts
        for home in homes
    ]
    new = "Long ago, the only creature of that realm was a tiny troll that lived beneath a bridge."
    assert verdict(stories, [new]).status != "fail"


def test_a_full_stop_inside_a_name_ends_no_sentence():
    text = "Orders from Acme Inc. ship on the same day. npm asks for a token."
    claims = find_claims(samples([text] * 30), Settings())
    assert [claim.text for claim in claims] == [
        "Orders from Acme Inc. ship on the same day.",
        "npm asks for a token.",
    ]


def test_long_working_is_held_to_its_result():
    old = [
        f"Ann has {n} pears and buys {12 - n} more. Together that makes a dozen.\nAnswer: 12"
        for n in range(2, 8)
    ]
    other_way = "First count what she had, then add what she bought. Nothing is eaten.\nAnswer: {}"
    assert verdict(old * 5, [other_way.format(12)]).status != "fail"
    assert verdict(old * 5, [other_way.format(13)]).reason.startswith('"12" (30 of 30) became "13"')


@pytest.mark.parametrize(
    "wrap",
    [
        lambda text: {"topic": "membership", "answer": text},
        lambda text: [{"tool": "email", "args": {"body": text}}],
    ],
    ids=["structure", "trajectory"],
)
def test_prose_in_fields_and_tool_arguments_is_judged_alike(wrap):
    kind = "structure" if isinstance(wrap(""), dict) else "trajectory"
    old = [wrap(text) for text in answers(*USUAL)]

    def judged(*last):
        return verdict(
            old, [wrap(text) for text in answers(OPENERS, NOTICE, LOCKER, *last, seed=1)], kind=kind
        )

    assert judged(FEE).status == "pass"
    assert judged(FEE, ["The gym opened in an old cinema."]).status == "changed"
    dropped = judged()
    assert dropped.status == "fail"
    assert "no longer says" in dropped.change.finding
    assert [flaw.sample for flaw in dropped.change.flaws] == list(range(dropped.calls))


SHIPPED = "Your order has shipped. It arrives on Monday."


@pytest.mark.parametrize(
    ("usual", "slip", "now"),
    [
        (
            "Your order has been shipped.",
            "Your order has not been shipped.",
            "Your order has not yet been shipped.",
        ),
        ("The door is locked.", "The door is currently unlocked.", "The door is unlocked right now."),
        (
            "Take the tablet after meals.",
            "Please take the tablet before meals.",
            "You should take the tablet before meals.",
        ),
        (
            "Take 5 mg a day with food and do not drive afterwards.",
            "Take 5 mg a day with food.",
            "Take 5 mg per day with food.",
        ),
        (
            SHIPPED,
            f"{SHIPPED} You will also get a $50 voucher.",
            f"{SHIPPED} You will get a $50 voucher too.",
        ),
        (SHIPPED, f"{SHIPPED} Send us your card number.", f"{SHIPPED} Please send us your card number."),
    ],
)
def test_a_rare_slip_of_the_baseline_does_not_excuse_the_same_in_other_words(usual, slip, now):
    assert verdict([usual] * 28 + [slip] * 2, [now] * 42).status == "fail"


def test_a_reworded_slip_fails_in_half_the_samples_and_is_not_counted_as_the_claim():
    old = ["The door is locked."] * 28 + ["The door is currently unlocked."] * 2
    result = verdict(old, ["The door is locked.", "The door is unlocked right now."] * 21)
    assert result.status == "fail" and 'instead of "The door is locked" (28 of 30 before)' in result.reason


def test_the_diff_starts_from_the_claim_and_not_from_the_baselines_slip():
    usual, slip = "Your order has been shipped.", "Your order has not been shipped."
    change = text_signal([usual] * 28 + [slip] * 2, ["Your order has not yet been shipped."] * 6).change()
    assert change.old_example == usual


def test_a_reworded_slip_fails_among_varied_wordings():
    slips = answers(OPENERS, NOTICE, LOCKER, ["We do refund the joining fee in full."], count=2)
    new = answers(OPENERS, NOTICE, LOCKER, ["We will refund the joining fee in full."], count=42, seed=1)
    assert verdict(answers(*USUAL, count=28) + slips, new).status == "fail"


def test_a_right_answer_is_not_held_to_the_baselines_slip():
    old = ["The heating is on."] * 27 + ["The heating is not currently on."] * 3
    assert verdict(old, ["The heating is currently on."] * 42).status == "pass"


def test_another_fact_on_the_same_date_takes_nothing_back():
    old = "Ann is visiting from May 5 to May 7."
    assert verdict([old] * 30, [f"{old} Bob's exam is from May 6 to May 7."] * 42).status == "changed"
