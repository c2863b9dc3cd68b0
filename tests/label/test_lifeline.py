import subprocess
import sys

from monai_dental.label.learning import lifeline

CHILD = """
import runpy, subprocess, sys, time
runpy.run_path(sys.argv[1])["end_with_the_server"]()
subprocess.run([sys.executable, "-c", "print(repr(open(0).read()))"])
time.sleep(60)
"""


def test_workers_do_not_inherit_the_pipe_that_ends_a_training():
    with subprocess.Popen([sys.executable, "-c", CHILD, lifeline.__file__], stdin=-1, stdout=-1, text=True) as child:
        assert (child.stdout.readline(), child.poll()) == ("''\n", None)
        child.stdin.close()
        assert child.wait(30) == 1
