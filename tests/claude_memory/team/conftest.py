import pytest

from tests.support.team import checkout, remember


@pytest.fixture
def shop(product):
    """A checkout that the memory knows."""
    folder = checkout(product.project())
    remember(folder, "Never deploy on Fridays.")
    return folder
