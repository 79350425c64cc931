from collections import Counter

import pytest

from claude_memory.pipeline.distill.data import table
from claude_memory.pipeline.distill.entities import canonical, find_entity, mentioned, spellings
from claude_memory.records.predicates import POLICIES


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("postgres 16", "PostgreSQL 16"),
        ("PG", "PostgreSQL"),
        ("python3.9", "Python 3.9"),
        ("node v20", "Node.js 20"),
        ("ruby  on rails", "Rails"),
        ("`pnpm`", "pnpm"),
        ("s3", "S3"),
        ("Zorblax 2", "Zorblax 2"),
        ("", ""),
    ],
)
def test_a_name_is_given_its_canonical_spelling(name, expected):
    assert canonical(name) == expected


def test_an_entity_knows_its_predicate_and_aliases():
    entity = find_entity("Mongo 7")
    assert entity.name == "MongoDB"
    assert entity.predicate == "uses_database"
    assert "mongo" in entity.aliases


def test_mentions_are_whole_names_and_everyday_words_need_a_capital():
    text = "Go and render it with React Native, postgres, C# and Go; pg again, not mysqldump."
    assert [e.name for e in mentioned(text)] == ["React Native", "PostgreSQL", "C#", "Go"]


def test_the_entity_table_is_consistent():
    data = table("entities")
    names = [(name, aliases) for group in data["names"].values() for name, aliases in group.items()]
    counts = Counter(word.lower() for name, aliases in names for word in (name, *aliases))
    assert [word for word, count in counts.items() if count > 1] == []
    assert set(data["names"]) <= set(POLICIES)
    assert set(data["everyday"]) <= set(spellings())
    manifests = table("manifests")
    assert all(
        map(find_entity, [*data["also"], *manifests["markers"].values(), *manifests["packages"]])
    )
