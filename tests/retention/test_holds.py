"""A hold on a person keeps whatever may be theirs."""

import pytest

import governance
from tests.retention.conftest import OLD
from tests.support import run

MAIL = "ann@example.org"


def step(trace, time=OLD, **ids):
    return {"trace_id": trace, "timestamp": time, "prompt": "Hello", **ids}


@pytest.mark.parametrize("held", ["ann", "Ann", " ANN "])
def test_letter_case_and_stray_spaces_do_not_count(site, held):
    site.write(*(step(id, user_id=id) for id in ("ann", "aNN", "ann\t", "anne")))
    governance.place_hold("case 7", user=held)
    site.sweep()
    assert site.traces() == ["ann", "aNN", "ann\t"]


def test_their_other_ids_are_held_but_not_those_who_share_one(site):
    kept = [
        step("both", user_id="ann", email=MAIL, customer_id="acme"),
        step("by mail", email=MAIL.upper(), session_id="s-1"),
        step("in its session", session_id="s-1"),
    ]
    site.write(*kept, step("a colleague's", user_id="bob", customer_id="acme"))
    governance.place_hold("case 7", user="ann")
    site.sweep()
    assert site.traces() == [one["trace_id"] for one in kept]


def test_a_link_outlives_the_trace_that_showed_it(site):
    site.write(
        step("too early", "2026-01-01T00:00:00Z", user_id="ann", email=MAIL, session_id="s-1"),
        step("by mail", email=MAIL),
        step("by session", session_id="s-1"),
    )
    hold = run("hold", "add", "--user", "ann", "--since", "2026-05-01", "--reason=7").out.strip()
    for _ in range(2):
        site.sweep()
        assert site.traces() == ["by mail", "by session"]
    run("hold", "release", hold)
    site.sweep()
    assert site.traces() == []


def test_feedback_that_they_gave_under_another_id_is_held(site):
    site.write(step("hers", user_id="ann", email=MAIL), step("his", user_id="bob"))
    governance.record_feedback("his", 1, author=MAIL)
    governance.place_hold("case 7", user="ann")
    governance.erase_subject("bob", apply=True)
    assert site.traces() == ["hers", "his"]
