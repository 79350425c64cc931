import os
import pty
from contextlib import suppress


def on_a_terminal(product, *args):
    """All that a command writes when its output is a terminal."""
    ours, theirs = pty.openpty()
    product.env["TERM"] = "xterm"
    process = product.start(*args, stdout=theirs, stderr=theirs)
    os.close(theirs)
    shown = b""
    with open(ours, "rb", buffering=0) as screen, suppress(OSError):  # Linux ends it with EIO.
        while written := screen.read(4096):
            shown += written
    assert process.wait() == 0
    return shown.decode()
