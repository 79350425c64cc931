"""Ways to measure a process. Memory and CPU are read from /proc, so they need Linux."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from statistics import median

from tests.support.product import Product

_PEAK = """
import os, sys
child = os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ)
_, status, usage = os.wait4(child, 0)
sys.exit(1) if status else print(usage.ru_maxrss / 1024)
"""


@contextmanager
def scratch_home() -> Iterator[Path]:
    """A home for the product, which this process's clean environment names meanwhile."""
    outer = dict(os.environ)
    with tempfile.TemporaryDirectory(prefix="cm") as name:
        home = Path(name).resolve()
        os.environ.clear()
        os.environ.update(HOME=str(home), CLAUDE_MEMORY_HOME=str(home / "memory"))
        os.environ.update(PATH="/usr/bin:/bin", LANG="C.UTF-8")
        os.environ.update(CLAUDE_MEMORY_POLICY_DIR=str(home / "no-policy"))
        try:
            yield home
        finally:
            os.environ.clear()
            os.environ.update(outer)


@contextmanager
def scratch_product() -> Iterator[Product]:
    """The product in a scratch home."""
    with scratch_home() as home, Product(home) as product:
        yield product


def seconds(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def p95(values: Sequence[float]) -> float:
    return sorted(values)[int(0.95 * len(values)) - 1]


def times_bare_python(action: Callable[[], object], runs: int = 15) -> float:
    def bare() -> None:
        subprocess.run([sys.executable, "-c", "pass"], check=True)

    return median(seconds(action) / seconds(bare) for _ in range(runs))


def peak_mb(command: Sequence[str]) -> float:
    """Of its largest process. Through a go-between, since a child starts with its parent's peak."""
    done = subprocess.run([sys.executable, "-c", _PEAK, *command], check=True, capture_output=True)
    return float(done.stdout.split()[-1])


def resident_mb(pid: int) -> float:
    return int(Path(f"/proc/{pid}/status").read_text().split("VmRSS:")[1].split()[0]) / 1024


def cpu_seconds(pid: int) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def cpu_seconds_of_children() -> float:
    """Of those that have ended, with their own children."""
    times = os.times()
    return times.children_user + times.children_system


def megabytes(folder: Path) -> float:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file()) / 1e6
