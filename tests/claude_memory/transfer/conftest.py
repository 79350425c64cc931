import pytest

from tests.support.in_memory_profile import Machine


@pytest.fixture
def machine(home):
    return Machine(home)


@pytest.fixture
def other(home):
    return Machine(home)
