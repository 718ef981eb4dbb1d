import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from governance.errors import Busy
from governance.state import State


def test_writers_get_between_the_steps_of_a_sweep_and_never_into_one(state):
    handler = State.open(state.folder)
    with ThreadPoolExecutor(6) as pool:
        adds = [pool.submit(handler.signals.add_feedback, f"t{n}", 1) for n in range(60)]
        adds.append(pool.submit(handler.holds.add, "Case 12", user="ada"))
        for _ in range(5_000):
            returned = sum(add.done() for add in adds)
            with state.gate():
                seen = state.revision()
                assert len(state.signals.list()) + len(state.holds.active()) == seen >= returned
                assert state.revision() == seen
            if returned == len(adds):
                break
        assert all(add.done() and add.result() for add in adds)


def test_a_sweep_gets_through_a_crowd_of_writers(state):
    crowded, stop = threading.Event(), threading.Event()

    def write():
        for count in range(5_000):
            if count == 10:
                crowded.set()
            if stop.is_set():
                return "stopped"
            state.signals.add_feedback("t", 1)
        return "the sweep starved"

    with ThreadPoolExecutor(4) as pool:
        writers = [pool.submit(write) for _ in range(4)]
        assert crowded.wait(60)
        with state.gate():
            stop.set()
    assert {writer.result() for writer in writers} == {"stopped"}


def test_a_sweep_can_change_signals_from_inside_the_gate(state):
    state.signals.add_feedback("t1", 1)
    with state.gate():
        assert State.open(state.folder).signals.forget({"t1"}) == 1


def test_one_sweep_at_a_time_even_if_a_killed_one_leaves_a_worker(state):
    script = f"""
import os, sys
from governance.state import State
with State.open({str(state.folder)!r}).sweep_lock():
    if os.fork() == 0:
        print("sweeping", flush=True)
    sys.stdin.read()
"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script], **pipes) as sweep:
        sweep.stdout.readline()
        with pytest.raises(Busy), state.sweep_lock():
            pass
        sweep.kill()
        sweep.wait()
        with state.sweep_lock():
            pass
