"""A returned bool or number beside an `expected` value."""

ANSWERING = """
    from unittest import mock

    @pytest.mark.parametrize("is_spam, expected", [(True, True), (False, False)], ids=["True", "False"])
    @behavior("spam")
    def test_spam(is_spam, expected):
        return is_spam != BROKEN

    @pytest.mark.parametrize("expected", [3])
    @behavior("count")
    @mock.patch("os.getlogin", mock.Mock())
    def test_count(expected):
        return 4 if BROKEN else 3

    @behavior("total", expected=0.3)
    def test_total():
        return 0.4 if BROKEN else random.choice([0.3, 0.1 + 0.2])
"""


def test_an_answer_is_held_to_expected_whichever_way_it_moves(project):
    project.record(ANSWERING)
    assert set(project.run().statuses.values()) == {"pass"}
    run = project.run(BROKEN="1")
    assert run.statuses == dict.fromkeys(["spam[True]", "spam[False]", "count[3]", "total"], "fail")
    assert "distance from expected went from 0 to 1" in run.cases["count[3]"].reason
    assert "6 of 6 samples returned 4" in run.output and "6 of 6 samples returned True" in run.output


def test_a_wrong_answer_is_pointed_out_and_its_fix_is_an_improvement(project):
    recorded = project.record(ANSWERING, BROKEN="1")
    assert "30 of 30 outputs differ from the expected False." in recorded.cases["spam[False]"].notes
    assert all(case.change.improved for case in project.run().results.behaviors)


def test_a_test_that_does_its_own_comparing_keeps_its_pass_rate(project):
    project.record("""
        @pytest.fixture
        def is_right(expected):
            return lambda answer: answer == expected

        @pytest.mark.parametrize("expected", [False])
        class TestAll:
            @behavior("itself")
            def test_itself(self, expected):
                return BROKEN == expected

            @behavior("closure")
            def test_closure(self, expected):
                return all(answer == expected for answer in [BROKEN])

            @behavior("fixture")
            def test_fixture(self, expected, is_right):
                return is_right(BROKEN)

        @behavior("mark", expected=0.5, min_score=0.2)
        def test_mark():
            return 0.5 if BROKEN else 0.9
    """)
    cases = project.run(BROKEN="1").results.behaviors
    assert [case.status for case in cases] == ["fail"] * 4
    assert {case.change.signal for case in cases} == {"pass rate", "score"}


def test_a_baseline_of_plain_values_is_held_to_expected_but_not_the_other_way_round(project):
    source = """
        @behavior("spam"{})
        def test_spam():
            return BROKEN
    """
    project.record(source.format(""))
    project.write(source.format(", expected=False"))
    assert (project.run().statuses, project.run(BROKEN="1").statuses) == ({"spam": "pass"}, {"spam": "fail"})
    project.run("--behaviorci-update")
    project.write(source.format(""))
    assert project.run().statuses == {"spam": "new"}
