"""An application may log all its users under one session or trace id."""

from tests.retention.conftest import OLD
from tests.support import feedback, run

CROWD = range(100)


def step(trace, user, **more):
    return {"trace_id": trace, "timestamp": OLD, "user_id": user, "prompt": "Hello", **more}


def test_a_hold_reaches_the_last_of_many_users_of_a_trace(site):
    site.write(
        *(step("all", f"user-{n}x", session_id=f"chat-{n}") for n in CROWD),
        step("other", "someone"),
    )
    run("hold", "add", "--user", "user-99x", "--reason", "case 7")
    site.sweep()
    assert set(site.traces()) == {"all"}


def test_a_hold_reaches_the_last_of_many_sessions_of_a_trace(site):
    site.write(*(step("all", "u-1", session_id=f"chat-{n}") for n in CROWD), step("other", "u-2"))
    run("hold", "add", "--session", "chat-99", "--reason", "case 7")
    site.sweep()
    assert set(site.traces()) == {"all"}


def test_feedback_on_a_shared_span_id_keeps_every_trace_that_has_it(site):
    span = "00f067aa0ba902b7"
    site.write(
        *(step(f"t{n}", "u-1", span_id=span) for n in CROWD),
        step("other", "u-1"),
        feedback(None, request_id=span),
    )
    assert site.sweep()["traces"] == {"deleted": 1, "exempt": 100, "held": 0, "live": 0}


def test_a_hold_on_one_of_many_reviewers_of_a_session_holds_its_traces(site):
    site.write(
        *(step(f"t{n}", "u-1", session_id="main") for n in range(3)),
        *(feedback(None, conversation_id="main", user=f"user-{n}x") for n in CROWD),
    )
    run("hold", "add", "--user", "user-99x", "--reason", "case 7")
    assert site.sweep()["traces"]["held"] == 3
