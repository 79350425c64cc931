import pytest

from tests.support.machine import Machine


@pytest.fixture
def machine(home):
    return Machine(home)


@pytest.fixture
def other(home):
    return Machine(home)
