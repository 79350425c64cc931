import os
import pty
import re
import termios
from contextlib import suppress

from hypothesis import given
from hypothesis import strategies as st

from claude_memory.cli.output import styled
from claude_memory.cli.word_wrap import width_of, wrapped
from tests.support.in_process import ingest

CTRL_D = "\x04"


def at_a_terminal(product, *args, columns=50, typed=""):
    """The exit status, and the rows that the command wrote."""
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (24, columns))
    process = product.start(*args, stdin=theirs, stdout=theirs, stderr=theirs)
    os.close(theirs)
    os.write(ours, typed.encode())
    shown = b""
    with open(ours, "rb", buffering=0) as screen, suppress(OSError):  # Linux ends it with EIO.
        while written := screen.read(4096):
            shown += written
    return process.wait(), re.sub("\x1b\\[[0-9;]*m", "", shown.decode()).splitlines()


@given(st.lists(st.text("aé缓", min_size=1, max_size=8), min_size=1), st.integers(20, 60))
def test_wrapping_keeps_every_word_and_fits(words, width):
    shown = wrapped(" ".join(words), width, hang=4)
    assert shown.split() == words
    assert max(map(width_of, shown.split("\n"))) <= width


def test_colours_take_no_room_and_what_is_copied_stays_whole():
    assert "\n" not in wrapped(styled("ten chars.", "red"), 10)
    assert wrapped("Now run `make test` again", 14) == "Now run\n`make test`\nagain"
    assert wrapped("See http://127.0.0.1:8765/", 14) == "See http://127.0.0.1:8765/"


def test_a_narrow_terminal_gets_whole_words_and_a_pipe_gets_whole_lines(product):
    rule = "Never edit the generated migrations by hand, because the tool overwrites them."
    product.transcript().say(rule)
    ingest()
    for command in ("status", "facts"):
        status, rows = at_a_terminal(product, command)
        assert status == 0
        assert max(map(len, rows)) <= 50
    assert rule in " ".join(" ".join(rows).split())
    assert rule in product.run("facts")


def test_status_is_a_table_in_eighty_columns_and_counts_skipped_lines(product):
    product.transcript().say("Hello.").append(b"{broken\n")
    ingest()
    *_, header, _, skipped = at_a_terminal(product, "status", columns=80)[1]
    assert header.split()[:2] == ["Source", "Files"]
    assert "skipped 1 line" in skipped


def test_ctrl_d_ends_init_before_anything_is_read(product):
    product.transcript().say("Hello.")
    status, rows = at_a_terminal(product, "init", "--no-service", typed=f"{CTRL_D}y\n")
    assert status == 1
    assert rows[-1] == "Aborted!"
    assert not product.data.exists()


def test_a_filter_does_not_wait_for_a_keyboard(product):
    assert at_a_terminal(product, "audit", "--filter")[0] == 2
