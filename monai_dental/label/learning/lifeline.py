"""Ending a child process with its server, which holds the other end of its standard input."""

import os
from threading import Thread


def end_with_the_server() -> None:
    """The pipe closes however the server ends.

    It moves to a descriptor of its own first. A loader's workers inherit the standard input, and on Windows a process
    cannot start with a pipe from which another is waiting to read.
    """
    pipe, nothing = os.dup(0), os.open(os.devnull, os.O_RDONLY)
    os.dup2(nothing, 0)
    os.close(nothing)

    def wait() -> None:
        os.read(pipe, 1)
        os._exit(1)

    Thread(target=wait, daemon=True).start()
