"""Keys on their way into a real terminal."""

import os
import signal
import subprocess

import pytest

from rosh.run.process import terminal_input


@pytest.mark.parametrize("unread", [b"", b"a row that nobody reads\n"])
@pytest.mark.parametrize(("key", "number"), [(b"\x03", signal.SIGINT), (b"\x1c", signal.SIGQUIT)])
def test_the_foreground_has_a_keys_signal_before_any_other_group_is_sent_it(unread, key, number):
    def take_the_terminal():
        os.login_tty(terminal)
        signal.pthread_sigmask(signal.SIG_BLOCK, [number])  # so that it stays to be seen

    master, terminal = os.openpty()
    with subprocess.Popen(["sleep", "600"], preexec_fn=take_the_terminal) as child:
        try:
            with open(f"/proc/{child.pid}/status", "rb", 0) as status:
                assert terminal_input.type_keys(bytearray(unread), master, terminal) == []
                assert terminal_input.type_keys(bytearray(key), master, terminal) == [number]
                pending = status.read().partition(b"ShdPnd:")[2].split()[0]
            assert int(pending, 16) == 1 << (number - 1)
        finally:
            child.kill()
            os.close(master)
            os.close(terminal)
