"""The search engine: parsing a query, ranking messages and cutting snippets."""
