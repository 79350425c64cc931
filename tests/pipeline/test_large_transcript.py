import resource
import sys

import pytest

from tests.support.in_process import typed

pytestmark = [pytest.mark.large, pytest.mark.skipif(sys.platform != "linux", reason="RLIMIT_DATA")]

MEMORY_CAP = 1_200_000_000
"""Of address space for data, of which the parser reserves far more than it touches."""


def test_two_gigabytes_with_a_sixty_megabyte_line_fit_under_a_memory_cap(product):
    session = product.transcript().say("First.")
    session.tool("Read", {"file_path": "/huge"}, "x" * 30_000_000).say("After the long line.")
    while session.path.stat().st_size < 2_000_000_000:
        session.tool("Read", {"file_path": "/big"}, "line of output\n" * 10_000)
    session.say("Last.")

    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))

    assert product.start("ingest", preexec_fn=cap).wait() == 0
    assert typed() == ["After the long line.", "First.", "Last."]
    assert product.status()["sources"][0]["skipped_lines"] == 0
