"""The first process of a sandbox's namespaces: keeper.py CHANNEL_FD HIDDEN KEPT.

It covers the hidden folders, puts the kept ones back, and hands out a listening loopback socket.
When the channel closes it exits, and the kernel ends every process of the sandbox.
"""

import os
import signal
import socket
import subprocess
import sys


def run(*command, **options):
    subprocess.run(command, check=True, **options)


def hide(hidden, kept):
    handles = {path: os.open(path, os.O_PATH) for path in sorted(kept)}
    for folder in sorted(hidden):
        if os.path.isdir(folder):
            run("mount", "-t", "tmpfs", "none", folder)
    for path, fd in handles.items():
        os.makedirs(path, exist_ok=True)
        run("mount", "--no-canonicalize", "--bind", f"/proc/self/fd/{fd}", path, pass_fds=[fd])


def main(channel_fd, hidden, kept):
    channel = socket.socket(fileno=int(channel_fd))
    run("ip", "link", "set", "lo", "up")
    hide(hidden.split(os.pathsep), kept.split(os.pathsep))
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # Orphans become ours, and must not linger.
    with socket.create_server(("127.0.0.1", 0)) as listener:
        socket.send_fds(channel, [b"ready"], [listener.fileno()])
    channel.recv(1)


if __name__ == "__main__":
    main(*sys.argv[1:])
