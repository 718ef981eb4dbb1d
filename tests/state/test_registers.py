import sqlite3
from contextlib import closing
from datetime import date

import pytest

from governance.errors import GovernanceError

TRACE = "4bf92f3577b34da6a3ce929d0e0e4736"
TRACE_AS_GUID = "4BF92F35-77B3-4DA6-A3CE-929D0E0E4736"


def test_a_hold_is_added_and_released(state):
    hold = state.holds.add("Ada's claim, in Canada", user="ada", trace=TRACE_AS_GUID, until=5.0)
    assert hold.reason == "[user]'s claim, in Canada"
    assert (hold.trace, hold.session) == (state.keys.fingerprint("trace", TRACE), None)
    assert (
        hold.user == state.keys.fingerprint("user", "ada") != state.keys.fingerprint("user", "Ada")
    )
    assert state.holds.active() == [hold]
    released = state.holds.release(hold.id)
    assert (state.holds.active(), state.holds.all()) == ([], [released])
    with pytest.raises(GovernanceError, match="no active hold"):
        state.holds.release(hold.id)
    added, _ = state.audit.entries("hold.add") + state.audit.entries("hold.release")
    assert state.notes.all()[added.data["reason"]] == hold.reason


@pytest.mark.parametrize(
    ("reason", "criteria"),
    [
        ("why", {}),
        ("why", {"user": "", "since": 1.0}),
        ("why", {"trace": "0" * 32}),
        ("why", {"since": 2.0, "until": 1.0}),
        (" ", {"user": "ada"}),
    ],
)
def test_a_hold_that_means_nothing_is_refused(state, reason, criteria):
    with pytest.raises(GovernanceError):
        state.holds.add(reason, **criteria)
    assert state.holds.all() == []


@pytest.mark.parametrize("rating", [0, False, -1.5, "bad"])
def test_any_rating_is_feedback(state, rating):
    added = state.signals.add_feedback(TRACE_AS_GUID, rating, metadata={"on": date(2026, 1, 2)})
    [listed] = state.signals.list("feedback", TRACE)
    assert listed == added
    assert (repr(listed.rating), listed.metadata) == (repr(rating), {"on": "2026-01-02"})
    assert list(state.signals.attached()) == [(TRACE, "feedback", added.time)]


@pytest.mark.parametrize(("trace", "rating"), [(TRACE, None), (TRACE, ""), ("", 1), (None, 1)])
def test_feedback_needs_a_trace_and_a_rating(state, trace, rating):
    with pytest.raises(GovernanceError):
        state.signals.add_feedback(trace, rating)


def test_removing_takes_only_what_was_named(state):
    state.signals.add_feedback(TRACE, 1, span="00F067AA0BA902B7")
    state.signals.add_feedback(TRACE, 2)
    kept = [state.signals.add_memory(TRACE), state.signals.add_feedback("other", 3)]
    assert state.signals.remove("feedback", TRACE, "no-such-step") == 0
    assert state.signals.remove("feedback", TRACE, "00f067aa0ba902b7") == 1
    assert state.signals.remove("feedback", TRACE_AS_GUID) == 1
    with pytest.raises(GovernanceError):
        state.signals.remove("feedback", None)
    assert state.signals.list() == kept
    assert len(state.audit.entries("feedback.remove")) == 2


def test_the_revision_follows_holds_and_signals(state):
    revisions = [state.revision()]
    for change in [
        lambda: state.holds.add("why", user="ada"),
        lambda: state.holds.release(state.holds.active()[0].id),
        lambda: state.signals.add_memory("first"),
        lambda: state.signals.add_feedback("second", 1),
        lambda: state.signals.remove("memory", "first"),
    ]:
        change()
        revisions.append(state.revision())
    assert revisions == sorted(set(revisions))
    assert [trace for trace, *_ in state.signals.attached(after=revisions[3])] == ["second"]
    assert not state.signals.attached(after=revisions[4])


def test_forgotten_traces_leave_not_even_ciphertext(state, stored_bytes):
    for number in range(120):
        state.signals.add_feedback(f"t{number}", 1, message="x" * (number * 37 % 900))
    with closing(sqlite3.connect(state.folder / "registers.db")) as connection:
        rows = connection.execute("SELECT trace, trace_id, text FROM signals").fetchall()
    marks = [[trace.encode(), id, text[:30]] for trace, id, text in rows]
    assert state.signals.forget({f"t{number}" for number in range(120) if number % 3}) == 80
    after = stored_bytes(state)
    assert [any(mark in after for mark in row) for row in marks] == [True, False, False] * 40


def test_a_forgotten_author_leaves_the_rating(state):
    state.signals.add_feedback(TRACE, 4, category="c", message="m", metadata={"a": 1}, author="ada")
    other = state.signals.add_feedback(TRACE, 5, message="m", author="adam")
    assert state.signals.forget_author(state.keys.fingerprint("user", "ada"), [TRACE]) == 1
    left, untouched = state.signals.list()
    assert (left.rating, untouched) == (4, other)
    assert {left.author, left.category, left.message, left.metadata} == {None}


def test_the_export_register(state):
    def export(subjects):
        return state.exports.add("r", "Acme", None, "o", 10.0, "m", "p", "k", subjects, {"n": 3})

    first, second = export(["ada", "ada", "grace"]), export(["adam"])
    assert (first.subjects, state.exports.all()) == (2, [first, second])
    assert state.exports.holding(state.keys.fingerprint("user", "ada")) == [first]
    assert state.audit.entries("export")[0].data["n"] == 3
    assert (first.is_overdue(9.0), first.is_overdue(11.0)) == (False, True)
    assert not state.exports.confirm_deleted(first.id).is_overdue(11.0)
    with pytest.raises(GovernanceError):
        state.exports.confirm_deleted(first.id)


def test_erasure_requests(state):
    request = state.erasures.add("ada", "eu", 5.0)
    state.erasures.note_traces(request.id, ["f1"])
    state.erasures.note_traces(request.id, ["f1", "f2"])
    assert state.erasures.all() == [request]
    assert state.erasures.traces() == {"f1": request.id, "f2": request.id}


def test_a_byte_search_finds_nothing_personal(state, stored_bytes):
    me = "ada@example.com"
    state.holds.add(f"for {me}", user=me, trace=me, session=me)
    state.signals.add_feedback(me, me, me, me, me, {me: me}, me)
    state.signals.add_memory(me, me)
    state.signals.remove("memory", me)
    state.exports.add("visible-role", me, me, me, None, "m", "p", "k", [me])
    state.erasures.add(me, me, 1.0)
    state.notes.put(me)
    assert b"visible-role" in stored_bytes(state)
    assert me.encode() not in stored_bytes(state)
