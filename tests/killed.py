"""Runs a command, and kills it just before the Nth time that it takes some step.

    killed.py EVENT[:PART OF A PATH] N ARGUMENT...

EVENT is one of Python's audit events, or `*` for any that touches a file or a database. With an N
of 0 it is not killed, and the number of such steps is printed.
"""

import atexit
import os
import signal
import sys

from governance.cli import main

wanted, _, part = sys.argv[1].partition(":")
left = int(sys.argv[2])
CHANGES = ("os.link", "os.rename", "os.remove", "os.chown", "os.chmod", "os.mkdir", "os.rmdir")


def is_step(event, arguments):
    if wanted != "*":
        return event == wanted and part in str(arguments[0])
    opens_data = event == "open" and str(arguments[0]).startswith(os.getcwd())  # noqa: PTH109
    return opens_data or event in CHANGES or event in ("sqlite3.connect", "fcntl.flock")


def watch(event, arguments):
    global left
    if is_step(event, arguments):
        left -= 1
        if not left:
            os.kill(os.getpid(), signal.SIGKILL)


sys.argv[1:3] = []
sys.addaudithook(watch)
atexit.register(lambda: print(-left))
main()
