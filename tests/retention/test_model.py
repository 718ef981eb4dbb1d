"""Appends, feedback, holds, sweeps and erasures in any order, against a simple model."""

import json
import os
import sqlite3
import tempfile
from contextlib import closing
from datetime import datetime
from pathlib import Path

from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

import governance
from governance.stores.files import disk
from tests.retention.conftest import NOW, OLD, YOUNG, Site
from tests.support import event, feedback, read_lines

TRACES = st.sampled_from(["a1", "a2", "b1", "b2"])
"""The letter is the trace's user."""


class Retention(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.home, self.folder, self.grace = (
            Path.cwd(),
            tempfile.TemporaryDirectory(),
            disk._GRACE_SECONDS,
        )
        disk._GRACE_SECONDS = 0  # nothing else writes here
        os.chdir(self.folder.name)
        self.sql("CREATE TABLE steps (trace, time, uid)")
        table = {"trace": "trace", "time": "time", "user": "uid"}
        Site().configure(stores={"db": {"url": "sqlite:///db", "tables": {"steps": table}}})
        self.workspace = governance.Workspace.configured()
        self.records = []  # (trace, time), with no time for feedback
        self.attached, self.erased, self.holds = set(), set(), {}
        self.erased_traces = set()

    def teardown(self):
        self.workspace.state.audit.verify()
        disk._GRACE_SECONDS = self.grace
        os.chdir(self.home)
        self.folder.cleanup()

    def sql(self, *statement):
        with closing(sqlite3.connect("db")) as db, db:
            return db.execute(*statement).fetchall()

    @rule(
        trace=TRACES,
        time=st.sampled_from([OLD, OLD, YOUNG]),
        where=st.sampled_from(["x", "y", "db"]),
    )
    def log_a_step(self, trace, time, where):
        self.records.append((trace, time))
        if where == "db":
            self.sql("INSERT INTO steps VALUES (?, ?, ?)", (trace, time, trace[0]))
        else:
            self.append(where, event(trace, time, uid=trace[0]))

    @rule(trace=TRACES)
    def log_feedback(self, trace):
        self.records.append((trace, None))
        self.append("y", feedback(trace))

    def append(self, name, record):
        with Path(f"logs/{name}.jsonl").open("a") as file:
            print(json.dumps(record), file=file)

    @rule(trace=TRACES)
    def attach_or_remove_feedback(self, trace):
        if trace in self.attached:
            self.workspace.state.signals.remove("feedback", trace)
        else:
            governance.record_feedback(trace, 0)
        self.attached ^= {trace}

    @rule(trace=TRACES)
    def place_or_release_a_hold(self, trace):
        if trace in self.holds:
            self.workspace.state.holds.release(self.holds.pop(trace))
        else:
            self.holds[trace] = governance.place_hold("case", trace=trace).id

    @rule()
    def sweep(self):
        governance.sweep(self.workspace, apply=True, now=datetime.fromisoformat(NOW))
        kept = self.attached | {trace for trace, time in self.records if time != OLD}
        self.delete(self.steps() - kept, erasing=self.erased)

    @precondition(lambda self: self.steps())
    @rule(data=st.data())
    def erase(self, data):
        user = data.draw(st.sampled_from(sorted(self.steps())))[0]
        governance.erase_subject(user, self.workspace, apply=True)
        self.erased.add(user)
        self.delete(set(), erasing={user})

    def steps(self):
        return {trace for trace, time in self.records if time}

    def delete(self, expired, erasing):
        self.erased_traces |= {trace for trace in self.steps() if trace[0] in erasing}
        erased = {trace for trace in self.erased_traces if trace[0] in erasing}
        gone = ((expired | erased) - set(self.holds)) & {trace for trace, _ in self.records}
        self.records = [record for record in self.records if record[0] not in gone]
        self.attached -= gone

    @invariant()
    def the_stores_hold_what_the_model_does(self):
        stored = self.sql("SELECT trace, time FROM steps")
        for path in Path("logs").glob("*.jsonl"):
            stored += [(r.get("traceId") or r["trace_id"], r.get("time")) for r in read_lines(path)]
        assert sorted(stored, key=str) == sorted(self.records, key=str)
        assert {one.trace for one in self.workspace.state.signals.list()} == self.attached


TestRetention = Retention.TestCase
TestRetention.settings = settings(
    max_examples=25,
    stateful_step_count=25,
    deadline=None,
    derandomize=True,
    suppress_health_check=list(HealthCheck),
)
