"""What a query finds, in a store of one message for each kind of text."""

from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from claude_memory.recall.presenter import Presenter
from claude_memory.recall.results import recall, search
from claude_memory.recall.search.dates import named_period
from claude_memory.recall.search.query import parse
from claude_memory.recall.search.snippets import EXCERPT_CHARS, excerpt, highlights
from claude_memory.records.messages import Message, Role
from claude_memory.records.projects import Project, RepoLocation, View
from claude_memory.records.times import DAY, from_iso
from claude_memory.store import messages
from claude_memory.store.candidates import Filters
from claude_memory.store.database import empty_store

TEXTS = {
    "stem": "The retries were failing silently.",
    "camel": "Call parseHTTPResponse first.",
    "snake": "Raise max_pool_size a little.",
    "pool": "The pool is closed.",
    "path": "It lives in src/billing/invoice.py now.",
    "cpp": "The engine is C++ inside.",
    "c": "The driver is plain C though.",
    "sharp": "The client is C# throughout.",
    "fox": "A red fox jumped.",
    "xof": "That fox is red.",
    "accent": "Le café de Zoë.",
    "chinese": "我们用Redis缓存数据库查询",
    "thai": "ช่วยย้ายฐานข้อมูลไปเครื่องใหม่",
    "lao": "ກະລຸນາຍ້າຍຖານຂໍ້ມູນໄປເຄື່ອງໃໝ່",
    "khmer": "សូមផ្លាស់ទីមូលដ្ឋានទិន្នន័យទៅម៉ាស៊ីនថ្មី",
    "burmese": "ဒေတာဘေ့စ်ကိုစက်အသစ်သို့ရွှေ့ပါ",
    "japanese": "認証にはトークンを使います",
    "korean": "데이터베이스를 바꿨습니다",
    "russian": "Перезапусти Сервер",
    "past": "She bought a domain.",
    "tagged": "Shipped in v2.3.1 now.",
    "bare": "Pinned to 4.5.6 for good.",
    "idle": "What is it?",
}


@pytest.fixture(scope="module")
def reader():
    db = empty_store()
    common = {"source": "s", "source_id": "", "project_id": 1, "role": Role.USER, "at": 0}
    messages.insert(db, [Message(id=k, session_id=k, text=t, **common) for k, t in TEXTS.items()])
    yield Presenter(db, View(Project(1, RepoLocation("/shop"))), is_agent=False)
    db.close()


def found(reader, query):
    return search(reader, parse(query, 0), Filters(), 10, 0)["results"]


def test_a_question_about_a_time_alone_is_pointed_to_the_sessions(reader):
    result = search(reader, parse("what did we do yesterday?", 0), Filters(), 10, 0)
    assert "claude-memory sessions" in result["note"]


@pytest.mark.parametrize(
    ("query", "id", "marked"),
    [
        ("why did the retry fail?", "stem", ["retries", "failing"]),
        ("parseHTTPResponse", "camel", ["parseHTTPResponse"]),
        ("parsehttpresponse", "camel", ["parseHTTPResponse"]),
        ("response", "camel", ["Response"]),
        ("parse_http_response", "camel", ["parseHTTPResponse"]),
        ("max_pool_size", "snake", ["max_pool_size"]),
        ("maxPoolSize", "snake", ["max", "pool", "size"]),
        ("invoice.py", "path", ["invoice.py"]),
        ("/home/me/shop/src/billing/invoice.py", "path", ["src", "billing", "invoice.py"]),
        ("2.3.1", "tagged", ["2.3.1"]),
        ("v4.5.6", "bare", ["4.5.6"]),
        ("c++", "cpp", ["C++"]),
        ("C#", "sharp", ["C#"]),
        ("C", "c", ["C"]),
        ('"red fox"', "fox", ["red fox"]),
        ("“red fox”", "fox", ["red fox"]),
        ("cafe zoe", "accent", ["café", "Zoë"]),
        ("cafe\u0301", "accent", ["café"]),
        ("缓存", "chinese", ["缓存"]),
        ("redis", "chinese", ["Redis"]),
        ("ＲＥＤＩＳ", "chinese", ["Redis"]),
        ('"Redis缓存"', "chinese", ["Redis缓存"]),
        ("哪个数据库", "chinese", ["数据库"]),
        ("询", "chinese", ["询"]),
        ("ฐานข้อมูล", "thai", ["ฐานข้อมูล"]),
        ("ຖານຂໍ້ມູນ", "lao", ["ຖານຂໍ້ມູນ"]),
        ("ទិន្នន័យ", "khmer", ["ទិន្នន័យ"]),
        ("စက်", "burmese", ["စက်"]),
        ("認証", "japanese", ["認証"]),
        ("トークン", "japanese", ["トークン"]),
        ("데이터베이스", "korean", ["데이터베이스"]),
        ("Redis缓存", "chinese", ["Redis缓存"]),
        ("сервер", "russian", ["Сервер"]),
        ("buy", "past", ["bought"]),
        ("what", "idle", ["What"]),
    ],
)
def test_a_query_finds_its_message_alone_and_marks_the_words(reader, query, id, marked):
    (result,) = found(reader, query)
    assert result["id"] == id
    assert [result["text"][start:end] for start, end in result["highlights"]] == marked


def test_a_phrase_among_other_words_ranks_first_but_is_not_required(reader):
    assert [result["id"] for result in found(reader, 'where is the "red fox"')] == ["fox", "xof"]


@pytest.mark.parametrize("query", ["", " ?! ", "zeppelin", "pool_timeout", '"fox red"'])
def test_search_says_when_nothing_matches(reader, query):
    result = search(reader, parse(query, 0), Filters(), 10, 0)
    assert result["results"] == []
    assert result["note"].startswith("Nothing matches")


PIECES = [
    *'"“”*^:()-+/.\\_ \n',
    "AND",
    "NEAR",
    "NOT",
    "fox",
    "缓",
    "c++",
    "İ",
    "ſ",
    "\u0301",
    "may 0",
]


@given(st.text(st.characters(codec="utf-8", min_codepoint=1)) | st.lists(st.sampled_from(PIECES)))
def test_no_query_raises(reader, pieces):
    query = parse("".join(pieces), 0)
    assert {m["id"] for m in recall(reader, query, [query], [], 10)["messages"]} <= TEXTS.keys()


def test_a_long_query_is_read_at_both_ends(reader):
    noise = " ".join(f"frame{number}" for number in range(5000))
    assert {result["id"] for result in found(reader, f"engine {noise} driver")} == {"cpp", "c"}


def test_an_excerpt_is_the_stretch_with_the_most_terms():
    text = f"The cache. {'Filler words. ' * 100}The cache key holds the tenant. {'More. ' * 100}"
    shown = excerpt(text, parse("cache tenant", 0))
    assert "The cache key holds the tenant." in shown
    assert shown[0] == shown[-1] == "…"
    assert len(shown) <= EXCERPT_CHARS + 2


@given(st.text(), st.text(max_size=3))
def test_highlights_lie_in_order_within_the_text(text, words):
    edges = [edge for span in highlights(text + words, parse(words, 0)) for edge in span]
    assert edges == sorted(set(edges))
    assert all(0 <= edge <= len(text + words) for edge in edges)


@pytest.mark.parametrize(
    ("words", "inside", "outside"),
    [
        ("on 2025-03-14", "2025-03-14T12:00", "2025-03-16"),
        ("on 14 March, 2025", "2025-03-14T12:00", "2024-03-14"),
        ("on Mar 14th", "2023-03-14T20:00", "2025-03-20"),
        ("March 2025", "2025-03-30", "2025-04-02"),
        ("in June", "2022-06-15", "2022-07-15"),
        ("yesterday", "2026-01-09T09:00", "2026-01-05"),
    ],
)
def test_a_named_time_is_understood(words, inside, outside):
    period = named_period(f"what broke {words}?", from_iso("2026-01-10T12:00"))
    assert period.distance(from_iso(inside)) == 0
    assert period.distance(from_iso(outside)) >= DAY


@pytest.mark.parametrize("words", ["it may fail", "on 2025-13-40", "port 2025", "ſep 3"])
def test_what_is_no_date_names_no_time(words):
    assert named_period(words, int(datetime(2026, 1, 1, tzinfo=UTC).timestamp() * 1000)) is None
