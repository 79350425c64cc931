"""Secrets beside a telling name go, and harmless text beside one stays. § marks the secret."""

import pytest

from claude_memory.pipeline.redact.secrets import redact
from claude_memory.pipeline.redact.value_checks import REDACTED

CHOSEN = ["Gooseberry41!", "hunter22", "Tr0ub4dor&3", "Green-Heron-17"]
GENERATED = [
    "5be1c09d7a3f4862" * 2,
    "5be1c09d7a3f4862e0b1" * 2,
    "5be1c09d-7a3f-4862-a0b1-9c4d7e2f6a38",
    "q7Wd2ZxK9mLp4TvB8nRc",
]
ANY_VALUE = r"""
DB_PASSWORD_READONLY=§
JWT_SECRET_REFRESH=§
DB_PW=§
MYSQL_PWD=§ mysql
dbpass = '§'
ENV DB_PASSWORD §
set -x API_TOKEN §
{ user: 'mailer', pass: '§' }
  pass: §
createUser({user: "app", pwd: "§"})
Server=db;Uid=app;Pwd=§;
define('DB_PASSWORD', '§');
os.getenv("DB_PASSWORD", "§")
os.environ.get("SECRET_KEY", default="§")
os.getenv("DB_PASSWORD") or "§"
ENV.fetch("DB_PASSWORD") { "§" }
process.env.JWT_SECRET || "§";
process.env["API_KEY"] ?? '§'
env::var("DB_PASSWORD").unwrap_or("§")
props.setProperty("password", "§");
source.setPassword("§");
client.set_api_key('§')
builder().password("§").build()
const dbPassword string = "§"
char password[] = "§";
password: str | None = "§"
DB_PASSWORD ?= §
<property name="password" value="§"/>
<add value="§" key="DbPassword"/>
<user name="app" password="§"/>
<entry key="db.password">§</entry>
<apiKey>§</apiKey>
<key>Password</key> <string>§</string>
psql -c "ALTER USER app WITH PASSWORD '§'"
psql -c "create role app login password '§' valid until 'infinity'"
mysql -e 'CREATE USER app IDENTIFIED BY "§"'
mysql -e "CREATE USER app IDENTIFIED BY \"§\""
machine example.invalid login me password §
log in as admin with password §
echo '§' | sudo -S apt update
printf '%s\n' § | sudo -k -S true
sudo -S true <<< '§'
echo 'root:§' | chpasswd
openssl rsa -passin pass:§
<param name="password" type="string" value="§"/>
<ns:Password Type="text">§</ns:Password>
variable "db_password" { default = "§" }
mysql -e "SET PASSWORD FOR 'app'@'%' = '§'"
psql -c "ALTER ROLE app PASSWORD E'§'"
redis-cli AUTH §
htpasswd -b users bob §
ConvertTo-SecureString "§" -AsPlainText
keytool -list -storepass §
ldapsearch -D cn=admin -w §
gh secret set DEPLOY --body §
curl -b 'theme=dark; sessionid=§' example.invalid
Set-Cookie: connect.sid=§; Path=/; HttpOnly
""".strip("\n").splitlines()
UNLIKELY_VALUE = r"""
GITHUB_TOKEN_BOT=§
SMTP_PASSWORD_USER=§
DATADOG_APP_KEY=§
VAULT_SECRET_ID=§
dbPasswordReplica: §
spring.datasource.password.replica=§
password: SecretStr = SecretStr("§")
api_key: str = Field(default="§")
if password == "§":
requests.get(url, auth=("me", "§"))
smtp.login("me@example.com", "§")
DriverManager.getConnection(url, "app", "§");
connect with password § and retry
I changed the password to §.
the pw is §
my password's §
wifi password for guests: §
password (staging): §
SESSION_KEY=§
${DB_PASSWORD-§}
zip -P § all.zip
vault login §
cookies={"sessionid": "§"}
user admin, pass §
| Password | § |
curl -H "Authorization: §" example.invalid
Cookie: _ga=GA1.2.1234567890.1700000000; _gid=GA1.2.987654321.1700000000; shop=§
""".strip("\n").splitlines()
GENERATED_VALUE = """
use the token § for now
the API key is §
appKey: "§"
X-Auth: §
/v1/items?token_type=bearer&key=§&page=2
PHPSESSID=§
""".strip("\n").splitlines()
HARMLESS = r"""
apiKey = defaultAPIKey
APIKey:     AnalyticsAPIKey,
connect(user=user, password=db_password)
{ token: accessToken }
password: config.db.password
secret := loadedValue
token = Whitespace
def wait(token: LoopToken | None): ...
authkey = current_process().authkey
log.debug("token=%r", token)
apiKey: "OPENAI_API_KEY"
api_key = "your-api-key-here"
want := "token=" + value + "&"
input("Password: ") or input("Again: ")
Two-pass: summarize first
PASS: TestOAuth2Flow
pass: 89
PWD=/home/me/shop
no API key = disabled
Add a secret: Settings > Secrets
Get an API key: https://example.com/docs
open /etc/passwd: invalid argument
date -u +"%Y-%m-%dT%H:%M:%SZ"
PASSWORD_MIN_LENGTH=12
PASSWORD_HASHER=argon2id
DB_PASSWORD_FILE=/run/secrets/db
TOKEN_TTL=3600s
SECRET_NAME=prod-db-2
tokenizer = "cl100k_base"
max_tokens: 4096
cache_key = "5be1c09d7a3f4862"
KMS_KEY_ID=5be1c09d-7a3f-4862-a0b1-9c4d7e2f6a38
session_id=5be1c09d-7a3f-4862-a0b1-9c4d7e2f6a38
fields = ("password", "email")
getToken("github")
<label for="password">Your password</label>
log in as admin with password authentication.
users sign in with password and email
hash the password with argon2
we pass sha256 to the tests
Cookie: theme=dark; lang=en-GB
git checkout -b fix/login
echo "$PASSWORD" | sudo -S true
deploy --token [REDA…
""".strip("\n").splitlines()


@pytest.mark.parametrize(
    ("frame", "secrets"),
    [
        *((frame, ["swordfish", *CHOSEN, *GENERATED]) for frame in ANY_VALUE),
        *((frame, CHOSEN + GENERATED) for frame in UNLIKELY_VALUE),
        *((frame, GENERATED) for frame in GENERATED_VALUE),
    ],
)
def test_a_value_under_a_credential_name_is_redacted_and_the_rest_stays(frame, secrets):
    redacted = {redact(frame.replace("§", secret)) for secret in secrets}
    assert redacted == {frame.replace("§", REDACTED)}


@pytest.mark.parametrize("text", HARMLESS)
def test_harmless_text_stays(text):
    assert redact(text) == text


@pytest.mark.parametrize("frame", ["DB_PASSWORD={}", "password: {}", "Password={};"])
def test_a_password_that_reads_like_a_variable_goes_outside_code(frame):
    assert redact(frame.format("mySecretPassword")) == frame.format(REDACTED)


def test_a_long_value_is_redacted_whole():
    assert redact(f"TOKEN={'ab' * 2000} make") == f"TOKEN={REDACTED} make"
