"""Which text is masked or made inert, and which stays readable. Every secret here is made up."""

import json

import pytest

from gtd_hooks.masking.mask import Mask
from gtd_hooks.masking.secret_values import in_environment, in_file, may_hold_settings
from gtd_hooks.support.forge_words import inert

KEY, ODD = "sk-made-up-4f9a1c7e2b8d6053", "é\"'\\<é&"
ODD += ODD
PLAIN = """\
DEBUG=true
ENV=development
REGION=eu-west-1
APP=my_project
DJANGO_SETTINGS_MODULE=config.settings.local
BASE_URL=http://localhost:3000/accounts
DATABASE_URL=postgres://postgres:postgres@localhost:5432/shop
ENGINE=django.db.backends.sqlite3
KEY_FILE=certificates/server.pem
"""


def masked(path, settings, text):
    assert may_hold_settings(path)
    return Mask(in_file(path, settings)).text(text)


@pytest.mark.parametrize(
    ("path", "settings"),
    [
        (".env", f"API_KEY={KEY}"),
        (".env", f"not a line\nSTRIPE={KEY} # for tests"),
        ("api/.env.local", f"export A='{KEY}'"),
        ("test.env", f'A="first\n{KEY}"'),
        (".envrc", f"use nix\nexport A={KEY}"),
        (".npmrc", f"//example.invalid/:_authToken={KEY}"),
        (".netrc", f"machine example.invalid login ann password {KEY}"),
        ("config.json", json.dumps({"a": {"b": KEY}})),
        ("data.json", json.dumps({"a": {"apiKey": KEY}})),
        ("config/database.yml", f"test:\n  password: {KEY}\n"),
        ("secrets.toml", f'a = ["{KEY}"]'),
        ("app.properties", f"a.b = {KEY}"),
        ("local_settings.py", f"D = {{'A': '{KEY}'}}"),
        ("master.key", KEY),
        ("secrets/stripe", KEY),
        (".env", f"URL=redis://:{KEY}@localhost"),
        (".env", f"HOOK=https://example.invalid/services/{KEY}"),
    ],
)
def test_a_value_in_a_settings_file(path, settings):
    assert masked(path, settings, f"got {KEY}!").startswith("got [secret ")
    assert KEY[-8:] not in masked(path, settings, f"got {KEY}!")


@pytest.mark.parametrize(
    ("value", "printed", "shown"),
    [
        (KEY, "'sk-made-up-4...7e2b8d6053' == 1", "'[secret PASSWORD]...[secret PASSWORD]' == 1"),
        (KEY, "'sk-[9 chars]f9a1c7e2b'", "'sk-[9 chars][secret PASSWORD]'"),
        (KEY, KEY + KEY, "[secret PASSWORD][secret PASSWORD]"),
        (ODD, repr(ODD), "'[secret PASSWORD]'"),
        (ODD, json.dumps(ODD), '"[secret PASSWORD]"'),
        ("p@ss/w0rd!", "x?p=p%40ss%2Fw0rd%21", "x?p=[secret PASSWORD]"),
        ("sunshine", "sunshine, sunshines", "[secret PASSWORD], sunshines"),
        ("PASSWORD", "PASSWORD", "[secret PASSWORD]"),
        ("development-4f9a1c7e", "in development", "in development"),
        ('{\n          "a": "4f9a1c7e"}', " " * 30 + "code", " " * 30 + "code"),
        ("4f9a1c7", "4f9a1c7", "4f9a1c7"),
        ("mysql://ann:pw@db/shop", "pw in mysql://ann:pw@db", "pw in mysql://ann:[secret PASSWORD]@db"),
        ("mysql://ann:p%40ssw0rd9@db", "denied: p@ssw0rd9", "denied: [secret PASSWORD]"),
    ],
)
def test_however_it_is_shortened_or_quoted(value, printed, shown):
    mask = Mask(in_environment({"PASSWORD": value}))
    assert (mask.text(printed), mask.text(shown)) == (shown, shown)


@pytest.mark.parametrize(
    ("names", "is_secret"),
    [
        (
            "API_KEY GH_TOKEN PGPASSWORD clientSecret DB_PASS MYSQL_PWD SENTRY_DSN APIKEY_2 npm_config__auth",
            True,
        ),
        ("PWD OLDPWD GIT_AUTHOR_NAME SSH_AUTH_SOCK KEYBOARD TOKEN_FILE GIT_CONFIG_KEY_0 COMMIT", False),
    ],
)
def test_the_name_of_a_variable_decides(names, is_secret):
    found = [secret.name for secret in in_environment(dict.fromkeys(names.split(), KEY))]
    assert found == (names.split() if is_secret else [])


@pytest.mark.parametrize(
    ("path", "settings"),
    [
        (".env", PLAIN),
        ("users.json", '{"key": "username", "id": "4f9a1c7e2b8d6053"}'),
        ("config.js", "const token = process.env.TOKEN;\nloadTheSettingsFromTheDiskAgain()"),
    ],
)
def test_ordinary_words_stay(path, settings):
    text = settings.replace(":postgres@", "@")
    assert masked(path, settings, text) == text


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("fixes #12, ann/app#3 and !4", "fixes # 12, ann/app# 3 and ! 4"),
        (
            "test_x[skip ci] [CI SKIP] [no ci] [skip-actions]",
            "test_x(skip ci) (CI SKIP) (no ci) (skip-actions)",
        ),
        ("***NO_CI***\n\nskip-checks: true", "NO_CI\n\nskip-checks : true"),
        ("Closes GH-7, thanks @ann", "Closes GH- 7, thanks @ ann"),
        ("resolves PROJ-12", "resolves <PROJ-12>"),
        ("Fixed: https://example.invalid/a/issues/1", "Fixed: <https://example.invalid/a/issues/1>"),
        ("fix utf-8 in test_x[skipped-1], a@b.c, x!=1, a[0]", None),
    ],
)
def test_what_a_forge_would_act_on(text, shown):
    assert inert(text) == inert(inert(text)) == (shown or text)
