import socket

from claude_memory.daemon import sd_notify


def test_systemd_is_asked_for_more_time_during_slow_work(home, monkeypatch):
    monkeypatch.setattr(sd_notify, "EXTEND_EVERY_SECONDS", 0.1)
    monkeypatch.setenv("NOTIFY_SOCKET", str(home / "notify"))
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        manager.bind(str(home / "notify"))
        manager.settimeout(30)
        with sd_notify.extending_timeouts():
            assert manager.recv(99).startswith(b"EXTEND_TIMEOUT_USEC=")
