import random
import string

import pytest
from hypothesis import given
from hypothesis import strategies as st

from claude_memory.pipeline.redact.secrets import redact
from claude_memory.pipeline.redact.value_checks import REDACTED
from claude_memory.records.private_spans import drop_private_spans

# Put together here, so that no scanner takes this file for a leak.
BODY = "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7bC0eF3hJ6"
HEADER, FOOTER = (f"-----{edge} PRIVATE KEY-----" for edge in ("BEGIN", "END"))
TOKENS = [
    f"sk-ant-api03-{BODY}",
    f"sk-proj-{BODY}",
    f"sk-{BODY}",
    f"sk_live_{BODY}",
    f"ghp_{BODY}",
    f"github_pat_{BODY}_{BODY}",
    f"glpat-{BODY[:20]}",
    f"xoxb-1234567890-{BODY}",
    "AKIA" + BODY[:16].upper(),
    f"AIza{BODY[:35]}",
    f"npm_{BODY}",
    f"hf_{BODY}",
    f"SG.{BODY[:22]}.{BODY}",
    f"eyJ{BODY}.eyJ{BODY}.{BODY}",
]


@pytest.mark.parametrize("token", TOKENS)
@pytest.mark.parametrize("frame", ["use {} here", "KEY={}", '{{"k":"{}"}}', "`{}`", "{}"])
def test_provider_tokens_are_redacted_and_their_surroundings_stay(token, frame):
    assert redact(frame.format(token)) == frame.format(REDACTED)


@pytest.mark.parametrize(
    ("frame", "secret"),
    [
        ("postgres://app:{}@db.example.com/shop", "hunter2"),
        ("postgres://app:{}@db.example.com/shop", "p@ss/w0rd"),
        ("redis://:{}@cache:6379", "hunter2"),
        ("https://{}@example.com/a/b.git", BODY),
        ("deploy --password {} --verbose", "hunter2"),
        ("deploy --db-password={} now", "swordfish"),
        ("deploy --api-key {}", "abc123"),
        ("mysql -u root -p{} shop", "hunter2"),
        ("sshpass -p {} ssh host", "hunter2"),
        ("docker login -u me -p {} registry", "hunter2"),
        ("curl -u admin:{} https://example.com", "hunter2"),
        ("curl -H 'Authorization: Basic {}'", "dXNlcjpodW50ZXIy"),
        ("Authorization: Bearer {}", BODY),
        ("export DB_PASSWORD={}", "swordfish"),
        ("PGPASSWORD={} psql", "swordfish"),
        ("DB_PASS={}", "swordfish"),
        ("AWS_SECRET_ACCESS_KEY={}", f"{BODY}/+"),
        ("SECRET_KEY_BASE: {}", BODY),
        ('password = "{}"', "correct horse battery"),
        ("password: {}", "swordfish"),
        ('{{"client_secret": "{}", "id": 3}}', "abc"),
        ("apiKey: '{}',", "abc123"),
        ("token={}", "123e4567-e89b-12d3-a456-426614174000"),
        ("the password is {}, so log in", "Tr0ub4dor"),
        ("the password for the staging db is {}", "hunter2"),
        ('password                  = "{}"', "swordfish"),
        ("DB_PASSWORD={}", "Tr0ub4dor(3xK!9"),
        ("DB_PASSWORD={}", "k8Jd[2mQ!x"),
        ("DB_PASSWORD={}", "ab'cd9"),
        ('DB_PASSWORD="{}"', "$uperS3cret"),
        ("DB_PASSWORD_STAGING={}", "swordfish"),
        ("PASS={}", "swordfish"),
        ("postgres://app:{}@db/x", "$uperS3cret"),
        ("smtp://me@example.com:{}@smtp.example.com", "hunter2"),
        ("root:{}@tcp(127.0.0.1:3306)/shop", "hunter2"),
        ("**Password:** `{}`", "hunter2"),
        ("**Password**: {}", "hunter2"),
        ('password: str = "{}"', "swordfish"),
        ('const apiKey: string = "{}";', "abc123"),
        ("SECRET_KEY = b'{}'", "swordfish"),
        ('os.environ["OPENAI_API_KEY"] = "{}"', "abc123"),
        ("password: |\n  {}", "hunter2"),
        ("DB_PASSWORD: ${{DB_PASSWORD:-{}}}", "hunter2"),
        ('- name: DB_PASSWORD\n  value: "{}"', "swordfish"),
        ('{{"name":"DB_PASSWORD","value":"{}"}}', "swordfish"),
        ("<password>{}</password>", "swordfish"),
        ("CREATE USER app WITH PASSWORD '{}';", "swordfish"),
        ("CREATE USER app IDENTIFIED BY '{}';", "swordfish"),
        ("echo {} | docker login -u me --password-stdin", "hunter2"),
        ("mariadb -u root \\\n  -p{} shop", "hunter2"),
        ("mongosh -u me -p {}", "hunter2"),
        ("sqlcmd -U sa -P {}", "hunter2"),
        ("curl -su admin:{} https://example.com", "hunter2"),
        ("redis-server --requirepass {}", "hunter2"),
        ("https://hooks.slack.com/services/{}", f"T000/B000/{BODY}"),
        (
            "before\n{}\nafter",
            f"-----BEGIN RSA PRIVATE KEY-----\n{BODY}\n-----END RSA PRIVATE KEY-----",
        ),
        ("cut short: {}", f"-----BEGIN OPENSSH PRIVATE KEY-----\n{BODY}"),
    ],
)
def test_credentials_are_known_by_where_they_stand(frame, secret):
    assert redact(frame.format(secret)) == frame.format(REDACTED)


@pytest.mark.parametrize("secret", [BODY[:12], f"{BODY}/{BODY}==", "9f8e7d6c5b4a3928" * 2])
@pytest.mark.parametrize(
    "frame",
    [
        "AZURE_OPENAI_KEY={}",
        "APP_KEY=base64:{}",
        "ENV DB_PASSWORD {}",
        "kind: Secret\ndata:\n  db: {}",
        "client-key-data: {}",
        '{{"auth":"{}"}}',
        "define('DB_PASSWORD', '{}');",
        "aws configure set aws_secret_access_key {}",
        "curl -H 'Authorization: {}'",
        "curl -H 'Cookie: sessionid={}; a=b'",
        "curl 'https://example.com/v1?key={}&page=2'",
        "use this token {} for now",
    ],
)
def test_a_random_word_near_a_credential_keyword_is_redacted(frame, secret):
    assert redact(frame.format(secret)) == frame.format(REDACTED)


def test_generated_passwords_are_redacted_whatever_their_symbols():
    chance = random.Random(1)
    letters = string.ascii_letters + string.digits + string.punctuation
    for _ in range(500):
        password = "".join(chance.choices(letters, k=24))
        assert password[8:16] not in redact(f"DB_PASSWORD={password}")


@pytest.mark.parametrize(
    "text",
    [
        "revert 9fceb02d0ae598e95dc970b74767f19372d61af8 please",
        "order 123e4567-e89b-12d3-a456-426614174000 failed",
        "the task-management-service-for-orders is slow",
        "set max_tokens = 4096",
        "def login(password: str, token: Token | None): ...",
        'password = os.environ["DB_PASSWORD"]',
        "TOKEN=$GITHUB_TOKEN make release",
        "api_key: ${{ secrets.KEY }}",
        "Fix the token: it expires too soon",
        "invalid token: expected 3 segments",
        "function login(token: Token) {}",
        "the password is wrong",
        "reset the password for the admin",
        "if token == expected: pass",
        "see http://localhost:3000/users/@me",
        "git clone git@example.com:shop/api.git",
        "docker run -u 1000:1000 image",
        "mkdir -p build && ssh -p 2222 host",
        "the auth fix is in 9fceb02d0ae598e95dc970b74767f19372d61af8, or 9fceb02d0ae5",
        "the key of order 123e4567-e89b-12d3-a456-426614174000",
        "the token expired at 2026-03-14T09:30:00Z in refreshOAuth2Session",
        "the auth token is base64-encoded",
        "log in with --token from the vault",
        "token = secrets.token_hex(32)",
        'password = os.getenv("DB_PASSWORD")',
        'password="$DB_PASSWORD"',
        "pip install git+ssh://git@example.com:shop/api.git@main",
        "--- PASS: TestLogin (0.01s)",
        "fn load() -> Result<Secret> fails",
        "<secret-name> and <private_key> are placeholders",
    ],
)
def test_ordinary_text_survives(text):
    assert redact(text) == text


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ("a <private>x</private> b", "a  b"),
        ("a <PRIVATE>x\ny</Private> b", "a  b"),
        ("a <no-memory>x</no-memory><secret why='z'>y</secret>", "a"),
        ("a <secret>x and all the rest", "a"),
        ("a <private>x <private>y</private> z</private> b", "a  b"),
        ("a <private>x</secret> y", "a"),
        ("a <Secret>x", "a"),
        ("a<secret>x", "a"),
        ("a<Secret>x</secret> b", "a b"),
        ("Vec<Secret> <private>x", "Vec<Secret>"),
        ("a </private> b <private>x</private>", "a </private> b"),
        ("a <private>x<secret>y</private>z</secret> b", "a  b"),
        ("What is `<private>`? <private>x</private> b", "What is `<private>`?  b"),
        ("a <private>x `<private>` y</private> b", "a  b"),
        ("Run `vault put <secret> -f` first", "Run `vault put <secret> -f` first"),
        ("Run `login <private>x` and y", "Run `login"),
        ("`a` <private>`x` y", "`a`"),
    ],
)
def test_private_spans_are_dropped(text, left):
    assert drop_private_spans(text) == left


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ("Pass <secret> to it. Then restart.", "Pass <secret> to it. Then restart."),
        ("The <private> tag hides text.", "The <private> tag hides text."),
        ("Pass <secret>, as in <secret>x</secret>. Done.", "Pass <secret>, as in . Done."),
        ("notes.md:\n<private>\nx", "notes.md:"),
    ],
)
def test_an_assistants_unclosed_tag_is_a_mention_unless_it_opens_a_block(text, left):
    assert redact(text, by_person=False) == left


@pytest.mark.parametrize(
    "text",
    [
        f"It starts with `{HEADER}`, not the RSA form.\n\nWe use PostgreSQL.",
        f"It starts with {HEADER} and ends with {FOOTER}.",
        f"Look for {HEADER}\nin /home/deploy/certificates/server, with loadPrivateKeyFromFile.",
        f"{HEADER}\n...\n{FOOTER}",
    ],
)
def test_a_mentioned_pem_header_takes_nothing(text):
    assert redact(text) == text


@pytest.mark.parametrize("footer", ["", FOOTER])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\\n", " ", "\n> ", '\\n" +\n  "', "\n  12→"])
@pytest.mark.parametrize("fields", [[], ["Proc-Type: 4,ENCRYPTED", "Comment: the old laptop", ""]])
def test_a_pem_key_goes_in_any_layout_and_what_follows_stays(fields, newline, footer):
    key = newline.join(filter(None, [HEADER, *fields, BODY, BODY[::-1], footer]))
    frame = f"Unlike `{HEADER}`:\n{{}}\n\nWhy does it fail?"
    assert redact(frame.format(key)) == frame.format(REDACTED)


FRAGMENTS = ["password", "token", "=", ": ", '"', "<private>", "</private>", "://", "@", " ", "a1"]
FRAGMENTS += ["<priv", "ate>", "key ", BODY, "\n", "'", "(", ")", ",", "`", " is ", "_pw", HEADER]
FRAGMENTS += ["Cookie: sid=", " -u ", ":", ";", "hunter2", "\\", "&", "mysql -p", "[", "]"]


@given(st.lists(st.sampled_from(FRAGMENTS) | st.text(max_size=5)).map("".join))
def test_any_text_can_be_redacted_and_stored(text):
    clean = redact(text)
    assert "\x00" not in clean.encode().decode()
    assert "<private>" not in clean or "`" in clean


@given(st.lists(st.sampled_from(FRAGMENTS), max_size=30).map("".join), st.booleans())
def test_redacting_twice_changes_nothing(text, by_person):
    clean = redact(text, by_person=by_person, marker="[cut]")
    assert redact(clean, by_person=by_person) == clean


@pytest.mark.parametrize(
    "unit",
    [
        "a",
        "eyJ",
        "-eyJa",
        "token=",
        "password ",
        "://a:",
        "<private ",
        "mysql ",
        "sk-",
        'token="',
        "key",
        "key1 ",
        "echo a",
        "password for a ",
        "pw=a'",
        "?token_a=",
        "key_",
        "cookie:a=",
        "password>",
        "`<secret>",
        HEADER,
    ],
)
def test_repetitive_text_does_not_hang(unit):
    assert redact(unit * (60_000 // len(unit)) + f" ghp_{BODY}").count(BODY) == 0
