"""Another release is installed while the service runs."""

import shutil
from pathlib import Path

import pytest

import claude_memory
from claude_memory import __version__
from tests.support.in_process import typed
from tests.support.product import wait_for


@pytest.fixture
def installed(tmp_path):
    """A copy of the package that calls itself 0.0.1."""
    package = tmp_path / "installed" / "claude_memory"
    shutil.copytree(Path(claude_memory.__file__).parent, package)
    install(package, "0.0.1")
    return package


def install(package, version):
    (package / "__init__.py").write_text(f'__version__ = "{version}"\n')


def serve(product, package, *options):
    product.env["PYTHONPATH"] = str(package.parent)
    service = product.serve(*options)
    del product.env["PYTHONPATH"]
    return service


def test_the_service_becomes_the_new_release_once_that_loads(product, installed):
    service = serve(product, installed)
    last_file = installed / "daemon" / "socket_app.py"
    last_file.rename(aside := installed / "aside")
    install(installed, "0.0.22")
    assert "does not load" in wait_for(lambda: product.status()["problems"])[0]
    assert product.status()["version"] == "0.0.1"
    aside.rename(last_file)
    wait_for(lambda: product.status()["version"] == "0.0.22")
    product.transcript().say("After the upgrade.")
    wait_for(lambda: typed() == ["After the upgrade."])
    assert (product.status()["pid"], product.status()["problems"]) == (service.pid, [])


@pytest.mark.parametrize("is_mixed", [False, True])
def test_an_error_from_a_service_of_another_version_says_so(product, installed, is_mixed):
    service = serve(product, installed)
    if is_mixed:
        (installed / "service" / "operations" / "service.py").write_text("raise ImportError\n")
    refused = product.attempt("explain", "0123abcd")
    assert refused.returncode == 1
    assert f"(pid {service.pid}) is of another version" in refused.stderr
    assert "0123abcd" in refused.stderr


def test_an_older_on_demand_service_that_fails_gives_way_to_the_command(product, installed):
    (installed / "service" / "operations" / "search.py").write_text("raise ImportError\n")
    product.run("remember", "Prices are integer cents")
    service = serve(product, installed, "--on-demand")
    assert "integer cents" in product.run("recall", "prices")
    assert service.wait(30) == 0
    assert product.status()["version"] == __version__
