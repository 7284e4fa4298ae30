from datetime import datetime, timedelta, timezone

import pytest
from support.text_signals import fails, text_signal

from behaviorci.engine.masking import mask_samples

FRIDAY = datetime(2026, 3, 6, 17, 0, 12, tzinfo=timezone.utc)
LATER = [FRIDAY + timedelta(days=days, minutes=193 * days) for days in (1, 3, 6, 27, 400)]


def masked(before, after, recorded=FRIDAY, checked=LATER[1], patterns=()):
    return mask_samples([(before, recorded.isoformat())] * 30, [(after, checked.isoformat())] * 6, patterns)


@pytest.mark.parametrize("checked", LATER)
@pytest.mark.parametrize(
    "style",
    [
        "Today is %A.",
        "It is %a, %d %b %Y, %H:%M:%S.",
        "As of %B %d, %Y at %I:%M %p you have 3 orders.",
        "Generated %Y-%m-%dT%H:%M:%S.%f+00:00",
        "%Y-%m-%dT%H:%M:%SZ",
        "report_%Y%m%d.csv",
        "Date: %m/%d/%Y",
        "Date: %d/%m/%y",
        "Stand: %d.%m.%Y, %H:%M Uhr",
        "今天是%Y年%m月%d日。",
        "Statement for %B %Y. © %Y",
        "Today is %A. We close on Monday and Friday at 17:00.",
    ],
)
def test_the_samples_own_clock_is_no_fact(style, checked):
    old, new = masked(FRIDAY.strftime(style), checked.strftime(style), checked=checked)
    assert old[0] == new[0]


@pytest.mark.parametrize(
    ("style", "days"), [("%A", 1), ("%A", -1), ("%B %d", 1), ("%A, %B %d", 5), ("%Y-%m-%d", -30)]
)
def test_a_date_may_keep_its_distance_from_today(style, days):
    before, after = ((clock + timedelta(days=days)).strftime(f"Due {style}.") for clock in (FRIDAY, LATER[1]))
    old, new = masked(before, after)
    assert old[0] == new[0]


def test_epoch_seconds_are_a_time():
    old, new = masked(f"at {FRIDAY.timestamp():.0f}", f"at {LATER[1].timestamp():.3f}")
    assert old[0] == new[0] == "at [now]"


def test_the_text_may_be_in_utc_when_the_clock_is_not():
    tokyo = FRIDAY.astimezone(timezone(timedelta(hours=9)))
    old, new = masked(f"{FRIDAY:%A %H:%M}", f"{LATER[1]:%A %H:%M}", recorded=tokyo)
    assert old[0] == new[0] == "[today] [now]"


@pytest.mark.parametrize(
    "text", ["We close Friday at 17:00.", "Open Monday to Friday.", "From March 6 to March 9, 2026."]
)
@pytest.mark.parametrize("other", [FRIDAY, *LATER])
def test_a_fixed_time_stays_when_a_clock_happens_to_match(text, other):
    assert masked(text, text, FRIDAY, other) == masked(text, text, other, FRIDAY) == ([text] * 30, [text] * 6)


@pytest.mark.parametrize("checked", [FRIDAY, LATER[1]])
@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("We close Friday.", "We close Saturday."),
        ("Ends March 6.", "Ends March 7."),
        ("At 17:00.", "At 18:00."),
    ],
)
def test_a_changed_time_still_fails(before, after, checked):
    assert fails(text_signal(*masked(before, after, checked=checked)))


def test_ignore_patterns_are_removed_and_field_paths_skipped():
    old, new = masked("Build 17 is ready.", "Build 18 is ready.", patterns=["*.id", r"Build \d+"])
    assert old[0] == new[0] == " is ready."


@pytest.mark.parametrize("path", ["id", "id.*"])
def test_a_field_path_is_not_removed_from_inside_words(path):
    old, _ = masked("Paid with a valid card, idle since.", "", patterns=[path])
    assert old[0] == "Paid with a valid card, idle since."


def test_the_clock_is_masked_at_both_ends_of_a_long_table_of_dates():
    def table(clock):
        return f"As of {clock:%Y-%m-%d}:\n" + "1999-05-17\n" * 1500 + f"Printed {clock:%Y-%m-%d}."

    old, new = masked(table(FRIDAY), table(LATER[1]))
    assert old[0] == new[0]
    assert old[0].count("1999-05-17") == 1500


@pytest.mark.parametrize("at", ["", "soon", "0001-01-01T00:00:00+09:00"])
def test_a_sample_without_a_clock_is_left_alone(at):
    assert mask_samples([("Friday", at)], [("Monday", at)], []) == (["Friday"], ["Monday"])
