import pytest

from tests.support.site import open_site


@pytest.fixture
def site(product):
    return open_site(product)
