import json
import random
import re
import string

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from opsagent.core.masking import MASK, Redactor, header_secrets, names_a_secret

KEY_BODY = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASC\nBKcwggSjAgEAAoIBAQC7"
# «...» marks what must be masked. All else must stay. Made-up tokens are split so that scanners pass them by.
SECRETS = [
    "password=«hunter2» user=bob",
    "postgres://app:«hunt» ... and http://db:9100 ... and http://[::1]:80 ...",
    "DB_PASSWORD=«p@ss;w0rd!»",
    "password=«abc,def)ghi and more» user=bob",
    "export PGPASSWORD='«two words»'",
    "MYSQL_PWD=«x1»",
    'SECRET_KEY = "«dj$ango»"',
    "AWS_SECRET_ACCESS_KEY=«wJalrXUtnFEMI/K7MDENG/bPxRfiCY»",
    "STRIPE_KEY=«a1b2c3d4e5f6»",
    "password: «hunter2»",
    "  client_secret:   «abc123»",
    "password : «hunter2»",
    "password    = «hunter2»",
    "password=«[x9]{a»",
    "password=«password»",
    'password="«cut-of»',
    "(password=«hunter2»)",
    "login ok, token=«abc123», took 3ms",
    "pass=«hunter2» pwd=«hunter3»",
    '{"user": "bob", "password": "«a \\"b\\" c»", "n": 1}',
    '{"apiKey":"«abc123»","accessToken":"«def456»"}',
    '{"msg": "{\\"password\\": \\"«hunter2»\\"}"}',
    "{'secret': '«abc»'}",
    ':password => "«hunter2»"',
    "<password>«hunter2»</password>",
    "密码：«hunter2»",
    "Server=db;User Id=sa;Password=«hunter2»;Encrypt=true",
    "Server=db;Uid=sa;Pwd=«hunter2»;",
    "postgres://app:«s3cret»@db-1:5432/orders",
    "redis://:«s3cret»@cache:6379/0",
    "amqp://app:«p@ss»@mq/vhost",
    "postgres://app:«ab/cd+ef»@db-1/orders",
    "https://«0123456789abcdef0123456789»@git.example.com/a.git",
    "app:«s3cret»@tcp(db-1:3306)/orders",
    "GET /v1/items?api_key=«abc123»&page=2 HTTP/1.1",
    "GET /blob?sv=2024&sig=«a%2Fb» HTTP/1.1",
    "Authorization: Bearer «abc.def-ghi»",
    "authorization: Basic «dXNlcjpwYXNz»",
    "Authorization: ApiKey «dXNlcjpwYXNz»",
    "Proxy-Authorization: Negotiate «YIIabc==»",
    "Authorization: Token «token=abc123»",
    'Authorization: Digest «username="bob", response="6629fae49393a05397450978507c4ef1"»',
    '{"Authorization": "Bearer «abcdef»"}',
    '{"Authorization":["Bearer «abcdef»"]}',
    "map[Authorization:[Bearer «abcdef»] Accept:[*/*]]",
    "curl -H 'X-Api-Key: «abc123»' https://example.com",
    "X-Auth-Token: «abc123»",
    "Cookie: «session=abc; csrf=def»",
    "sent Bearer «a1b2c3d4e5f6» upstream",
    '{"auths": {"registry": {"auth": "«dXNlcjpwYXNzd29yZA==»"}}}',
    "client-key-data: «LS0tLS1CRUdJTiBSU0E=»",
    "app --password «hunter2» --port 80",
    "app --db-password=«hunter2» --api-key «abc123»",
    "java -Djavax.net.ssl.keyStorePassword=«changeit» -jar a.jar",
    "mysql -u root -p«hunter2» orders",
    "redis-cli -h cache -a «hunter2» ping",
    "redis-server --requirepass «hunter2»",
    "requirepass «hunter2»",
    "sshpass -p «hunter2» ssh db-1",
    "docker login -u bob -p «hunter2» registry.example.com",
    "curl -u bob:«hunter2» https://example.com",
    "ALTER USER app WITH PASSWORD '«hunter2»';",
    "CREATE USER app IDENTIFIED BY '«hunter2»';",
    f"-----BEGIN RSA PRIVATE KEY-----«\n{KEY_BODY}\n»-----END RSA PRIVATE KEY-----\nnext line",
    f"-----BEGIN OPENSSH PRIVATE KEY-----«\n{KEY_BODY}»",
    "https://hooks.slack.com/services/«T000/B000/XXXXXXXX»",
    "«eyJ" + "hbGciOiJIUzI1NiJ9.eyJzdWIiOiIxMjM0In0.c2lnbmF0dXJl» was refused",
    "Incorrect API key provided: «sk-" + "proj-Ab1Cd2Ef3Gh4Ij5Kl6Mn7Op8».",
    "«ghp_" + "Ab1Cd2Ef3Gh4Ij5Kl6Mn7Op8Qr9St0Uv1Wx2» and «xoxb-" + "1234567890-1234567890-abcdef»",
    "id «AKIA" + "IOSFODNN7EXAMPLE»",
    "DB_PASSWORD_PROD=«hunter2hunter2» apiKeyStaging=«abc» TOKEN_2=«a1» DB_PASSWORD_OLD=«12345678»",
    "env:\n- name: DB_PASSWORD\n  value: «hunter2hunter2»\n- name: REGION\n  value: eu-west-1",
    "- value: eu-west-1\n  name: REGION\n- value: «hunter2»\n  name: DB_PASSWORD",
    "- name: API_TOKEN\n  value: |\n    «line one\n    line two»\n- name: MODE",
    "db:\n  password: |\n    «hunter2hunter2\n\n    more»\n  user: bob",
    "password:\n  «hunter2»\nuser: bob",
    "passphrase: «correct horse battery»\nuser: bob",
    "[('Host', 'shop'), ('Authorization', 'Token «9f8e7d6c5b4a»')]",
    "<QueryDict: {'user': ['bob'], 'password': ['«hunter2hunter2»'], 'next': ['/']}>",
    "POST https://api.telegram.org/bot123456789:«AA" + "HdqTcvCH1vGWJxfSeofSAs0K5PALDsaw»/sendMessage",
    "https://discord.com/api/webhooks/«123456789012345678/" + "Ab1Cd2Ef3Gh4Ij5Kl6Mn7Op8Qr9St0» failed",
    "X-Gateway-Auth: «gw1-abcdef»\nHelicone-Auth: Bearer «abcdef12»",
    '["app", "--db-password", "«hunter2»", "--port", "80"]',
    "a=1&user%5Bpassword%5D=«hunter2»&next=1",
    "machine db login bob password «hunter2»",
    "ENV DB_PASSWORD «hunter2»",
    "\x1b[34mpassword\x1b[0m=«hunter2»",
    '{"user": "bob", "pass": "«hunter2»"}',
    "proxy_set_header X-Api-Key «Zq7vK2mXw9Lp;»",
    "PresharedKey = «FpCyhws9cxwWoV4xELtfJvjJN+zQVRPISllRWgeopVE=»",
    r"{\u0022password\u0022:\u0022«hunter2»\u0022}",
    "bindpw «Zq7vK2mXw9Lp»",
    "| password | «Zq7vK2mXw9Lp» |",
    "integration_key: «0c1e5d7a9b3f4e2d8c6a0b1f3e5d7c9a»",
]
ORDINARY = [
    '{"pwd": "/srv/app", "pass": 12}',
    "cache_key=Zq7vK2mXw9Lp Idempotency-Key: Zq7vK2mXw9Lp PublicKey = Zq7vK2mXw9Lp",
    "key=reports/2026/Q3-Summary7.pdf key: OrderV2Service, token 2026-03-01T10.00.00z",
    "duplicate key 0c1e5d7a9b3f4e2d8c6a0b1f3e5d7c9a, Accepted publickey for bob",
    "Failed password for invalid user admin from 10.0.0.7 port 52144 ssh2",
    "Accepted publickey for deploy from 10.0.0.7 ssh2: RSA SHA256:nThbg6kXUpJWGl7E1IGOCspRomTxdCARLviKw6E5SY8",
    "sudo: bob : TTY=pts/0 ; PWD=/home/bob ; USER=root ; COMMAND=/usr/bin/passwd alice",
    'FATAL: password authentication failed for user "app"',
    "Access denied for user 'app'@'10.0.0.7' (using password: YES)",
    "passwd: password updated successfully",
    "pam_unix(passwd:chauthtok): password changed for bob",
    "open /etc/passwd: permission denied",
    "invalid token: expired at 12:00",
    "failed to refresh token: dial tcp 10.0.0.7:443: i/o timeout",
    'error reading secret: secrets "db" not found',
    "failed to load credentials: open /root/.aws/credentials: no such file",
    "SyntaxError: Unexpected token: }",
    "prompt_tokens=1523 max_tokens: 4096 token_count=12 tokens=7",
    "PasswordAuthentication no",
    "password_file: /etc/app/password",
    "app --password-file /etc/app/password --token-ttl 30m",
    "psql --no-password orders",
    "secretName: db-credentials",
    "cache miss key=user:1742 sort_key=created partition_key=7",
    "tests: pass=41 fail=2 bypass=true",
    "proxy_pass http://backend:8080;",
    "authorization: denied for user bob",
    "Authorization failed; the bearer token is missing",
    "auth: user bob logged in",
    "password= user=bob",
    '{"password": null, "token": "", "secret": {"name": "db"}}',
    "https://example.com:8443/users/bob@example.com?page=2",
    "https://example.com:8443?mail=bob@example.com",
    '{"url":"http://api:8080","owner":"bob@example.com"}',
    "ssh://git@example.com:22/a.git",
    "registry.example.com:5000/app@sha256:9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08",
    "request_id=550e8400-e29b-41d4-a716-446655440000 commit 9f86d081884c7d659a2feaa0c55ad015a3bf4f1b",
    "pod task-scheduler-7d9f8b6c5-x2k4q-canary on disk-pressure-node-0123456789abcdef",
    "mysqld --port=3306 --pid-file=/run/mysqld.pid",
    "mysql is down, so run mkdir -pv /var/lib/mysql",
    "mysql -P3306 -p orders",
    "docker run -p 8080:80 nginx",
    "-----BEGIN CERTIFICATE-----\nMIIB\n-----END CERTIFICATE-----",
    "token_usage=1523 TOKEN_BUCKET=orders tokens_per_second=4.5 token_wait=250ms MAX_TOKENS=4096",
    "password_reset_url=https://shop.example.com/reset secret_name=db-main api_key_id=k-17 token.go:88",
    "- name: DB_PASSWORD\n  valueFrom:\n    secretKeyRef:\n      name: db\n      key: password",
    "- name: TOKEN_TTL\n  value: 30m\n- name: REGION\n  value: eu-west-1\n- name: DB_PASSWORD",
    "secret:\n  secretName: db\n  defaultMode: 420",
    "missing fields: ['password', 'username']",
    "basic_auth: enabled, pam_auth: user bob",
    "https://api.github.com/repos/a/b/hooks/12345678 and /robots/12345678:edit",
    "密码错误，请重试",
]


@pytest.mark.parametrize("marked", SECRETS)
def test_secrets_are_masked(marked):
    masked = Redactor().text(re.sub("[«»]", "", marked))
    assert masked == re.sub("(?s)«.*?»", MASK, marked)
    assert Redactor().text(masked) == masked


@pytest.mark.parametrize("line", ORDINARY)
def test_ordinary_logs_are_left_alone(line):
    assert Redactor().text(line) == line


SYNTAXES = [
    "N=V", "export N='V'", "N: V", 'N = "V"', '{"N": "V"}', "{'N': ['V']}", "{b'N': [b'V']}", "[('N', 'V')]",
    "[(b'N', b'V')]", '[["N","V"]]', '{"msg": "{\\"N\\": \\"V\\"}"}', "- name: N\n  value: V",
    "- name: N\r\n  value: 'V'", '{"name": "N", "value": "V"}', '{"value": "V", "name": "N"}',
    '{\n  "Key": "N",\n  "Value": "V"\n}', '{\\"name\\":\\"N\\",\\"value\\":\\"V\\"}', "{Name:N Value:V}",
    '<add key="N" value="V"/>', "<name>N</name><value>V</value>", "<N>V</N>", "N: |\n  V", "N: >-\n  V",
    'N = """\nV\n"""', "app --N V", "app --N=V", "/login?N=V&page=2", "form[N]=V", 'env["N"] = "V"',
    "define('N', 'V');", "map[N:[V]]", ':N => "V"', "Config(N='V')", "N:\n  - V", "N: !!str V",
    "N: &shared V", r'{\\\"N\\\":\\\"V\\\"}', "&quot;N&quot;:&quot;V&quot;",
]  # fmt: skip


def spelt(rng, words):
    words = " ".join(filter(None, words)).split()
    camel = words[0] + "".join(map(str.title, words[1:]))
    return rng.choice(
        ["_".join(words), "_".join(words).upper(), "-".join(words).title(), ".".join(words), camel]
    )


@pytest.mark.parametrize("syntax", SYNTAXES)
def test_the_name_decides_in_every_syntax(syntax):
    rng, redactor = random.Random(syntax), Redactor()
    for _ in range(40):
        value = "x" + "".join(rng.choices(string.ascii_letters + string.digits, k=rng.randint(8, 30)))
        start = [
            rng.choice(["", "db", "my app"]),
            rng.choice(["password", "secret", "token", "apikey", "passwd"]),
        ]
        secret = spelt(rng, [*start, rng.choice(["", "prod", "old", "eu west", "2"])])
        about_one = spelt(rng, [*start, rng.choice(["name", "id", "count", "file", "expires at"])])
        ordinary = spelt(rng, [rng.choice(["request id", "commit", "prompt tokens", "trace id", "region"])])
        for name, is_masked in ((secret, True), (about_one, False), (ordinary, False)):
            text = re.sub(r"\b[NV]\b", lambda mark, name=name, v=value: name if mark[0] == "N" else v, syntax)
            masked = redactor.text(text)
            assert (value not in masked and name in masked) if is_masked else masked == text, text


def test_a_header_is_a_secret_unless_it_is_plainly_none():
    secret = {"X-Auth": "opensesame", "Helicone-Auth": "Bearer hk-abcdef", "X-Door": "k8Jq2mZp"}
    plain = {"Content-Type": "application/json", "X-Scope-OrgID": "team-storefront", "X-Env": "production"}
    assert list(header_secrets(secret | plain)) == ["opensesame", "hk-abcdef", "k8Jq2mZp"]


def test_data_is_masked_where_one_item_names_another():
    data = [{"name": "DB_PASSWORD", "value": "x"}, ["Authorization", "y"], {"password": ["z"]}]
    assert Redactor().data(data) == [
        {"name": "DB_PASSWORD", "value": MASK},
        ["Authorization", MASK],
        {"password": [MASK]},
    ]


@pytest.mark.parametrize("header", ["X-Auth", "X-Gateway-Auth", "Helicone-Auth"])
def test_a_configured_header_is_masked_where_a_gateway_echoes_it(configure, header):
    redactor = configure(model={"headers": {header: "Bearer opensesame"}}).redactor
    assert redactor.text("401: unknown credential opensesame") == "401: unknown credential ***"


def test_a_known_secret_is_masked_in_any_spelling():
    redactor = Redactor(['a/b "c" é'])
    assert redactor.text('a/b "c" é, a%2Fb%20%22c%22%20%C3%A9, a/b \\"c\\" \\u00e9') == "***, ***, ***"


def test_users_add_patterns(configure):
    redactor = configure(redact={"patterns": [r"ACME-\d+", r"card (?P<number>\d{16})", "x*"]}).redactor
    assert redactor.text("ACME-12 paid by card 4111111111111111") == "*** paid by card ***"


def test_data_is_masked_by_key_and_stays_strict_json():
    data = {"password": "x", "rows": [{"note": "token=abc", "load": float("nan")}], "max_tokens": 5}
    expected = {"password": "***", "rows": [{"note": "token=***", "load": None}], "max_tokens": 5}
    assert Redactor().data(data) == expected


@given(st.text(min_size=1), st.sampled_from(["password", "api_key", "clientSecret"]))
def test_any_json_string_under_a_secret_name_is_masked(secret, name):
    assume(names_a_secret(name, secret))
    masked = Redactor().text(json.dumps({name: secret, "user": "bob"}))
    assert json.loads(masked) == {name: MASK, "user": "bob"}


def test_no_secret_reaches_the_model_the_screen_or_the_history(cli, script, write, tmp_path, monkeypatch):
    monkeypatch.setenv("SHOP_TOKEN", "canary-variable")
    write(".env", "BILLING_SECRET=canary-dotenv")
    shown = "echo $SHOP_TOKEN $BILLING_SECRET password=canary-output; echo db://u:canary-error@h >&2; exit 1"
    write("tools.d/leak.yaml", {"name": "leak", "description": "Leaks.", "command": ["sh", "-c", shown]})
    server = script({"tool": "leak"}, "It printed token=canary-answer.", api_key="canary-key")
    result = cli("ask", "-v", "--json", "Is password=canary-question right?", input="api_key: canary-piped\n")
    assert json.loads(result.stdout)["answer"] == "It printed token=***"
    stored = b"".join(path.read_bytes() for path in (tmp_path / "state").rglob("*") if path.is_file())
    assert b"It printed" in stored
    assert "canary" not in f"{result.stdout}{result.stderr}{server.requests}{stored}"
