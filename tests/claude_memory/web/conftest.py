import pytest

from tests.support.web_client import open_site


@pytest.fixture
def site(product):
    return open_site(product)
