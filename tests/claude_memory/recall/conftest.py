import pytest

from tests.support.in_process import ingest, operate


class Asking:
    """Puts questions about the project `shop`, once all that was written has been read."""

    def __init__(self, product):
        self.product = product

    def __call__(self, operation, project="shop", **arguments):
        if (self.product.home / ".claude").exists():
            ingest()
        folder = self.product.project(project) if isinstance(project, str) else project
        return operate(operation, folder, **arguments)

    def search(self, query, **arguments):
        return self("search.search", query=query, **arguments)

    def texts(self, query, **arguments):
        return [result["text"] for result in self.search(query, **arguments)["results"]]

    def brief(self, **arguments):
        return self("brief.context", **arguments)["text"]


@pytest.fixture
def ask(product):
    return Asking(product)
