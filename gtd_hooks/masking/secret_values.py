"""Which values are secrets, of those in the environment and in a settings file."""

import io
import os
import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple
from urllib.parse import unquote

from dotenv.parser import parse_stream

SHORTEST = 8

_SAYS_SECRET = re.compile(
    r"(key|token|secret|password|passwd|passphrase|credential)s?\d*(_|$)"
    r"|(^|_)(pass|pw|pat|auth|authorization|salt|cookie|dsn)(_|$)|_pwd(_|$)"
)
# Such a name says where a secret is, or which one to use.
_POINTS_TO_ONE = re.compile(r"_(file|path|dir|sock|name|type)$|^git_config_key_")
_URL_PASSWORD = re.compile(r"://[^\s/:@]*(:([^\s/]+)@)")
# A word, a few words in camel case, a word with a version as in sqlite3, or a small number.
_WORD = re.compile(r"([a-z]{1,15}|[A-Z]{1,15}|[a-z]{0,15}([A-Z][a-z]{2,15}){1,3})\d?|\d{1,5}")
_PHRASE = re.compile(r"\b[^\W_]+([-_ ][^\W_]+){3}")

_DOTENV = re.compile(r"(^|\.)env(rc)?($|[._-])|^\.(flaskenv|dev\.vars)$")
_NAMED_FOR_SETTINGS = re.compile(
    r"secret|credential|password|config|settings|service.?account|(^|[._-])(local|auth|keys?|tokens?)($|[._-])"
    r"|^\.\w+rc$|^id_\w+$|\.(pem|ini|cfg|conf|properties|tfvars)$"
)
_MAY_HOLD_SETTINGS = re.compile(r"\.(json|ya?ml|toml)$")
_CODE = re.compile(r"\.(py|[cm]?[jt]s|rb|php)$")
# One pattern serves JSON, YAML, TOML, INI and code, since the nesting of the pairs does not matter.
_PAIR = re.compile(
    r"""(?<![\w.-])(?P<name>[\w.-]+)["']?[ \t]*(?:=>|[:=])[ \t]*"""
    r"""(?:"(?P<double>(?:\\.|[^"\\\n])*)"|'(?P<single>[^'\n]*)'|(?P<bare>[^\s"'{\[][^\s"']*)(?=\s|$))"""
)
# A key in a file of its own, a line of a PEM block, or an item of a list.
_LONG_TOKEN = re.compile(r"[A-Za-z0-9+/_-]{20,}")


class Secret(NamedTuple):
    """`name` is that of its variable or file."""

    name: str
    value: str


def in_environment(environment: Mapping[str, str]) -> Iterator[Secret]:
    for name, value in environment.items():
        yield from _in_value(name, value, by_default=False)


def may_hold_settings(path: str) -> bool:
    name = os.path.basename(path).lower()
    return bool(_DOTENV.search(name) or _MAY_HOLD_SETTINGS.search(name) or _is_for_settings(path))


def in_file(path: str, text: str) -> Iterator[Secret]:
    file = os.path.basename(path)
    is_dotenv, is_code = bool(_DOTENV.search(file.lower())), bool(_CODE.search(file))
    for binding in parse_stream(io.StringIO(text if is_dotenv and not is_code else "")):
        yield from _in_value(binding.key or "", binding.value or "", by_default=True)
    # These come second in a dotenv file too, since its other readers accept lines that the library does not.
    pairs = [(pair["name"], _value_of(pair, is_code)) for pair in _PAIR.finditer(text)]
    if not (is_dotenv or _is_for_settings(path)):
        # It may as well be data, with pairs such as "key": "username".
        found = (secret for name, value in pairs for secret in _in_value(name, value, by_default=False))
        yield from (secret for secret in found if not is_plain(secret.value))
        return
    for name, value in pairs:
        yield from _in_value(name, value, by_default=True)
    tokens = [] if is_code else _LONG_TOKEN.findall(_PAIR.sub(" ", text))
    yield from (Secret(file, token) for token in tokens if not is_plain(token))


def _value_of(pair: re.Match[str], is_code: bool) -> str:
    return pair["double"] or pair["single"] or ("" if is_code else (pair["bare"] or "").rstrip(",;"))


def is_plain(text: str) -> bool:
    """Whether it is ordinary words, as in `development`, `eu-west-1` or `http://localhost:3000`."""
    return all(map(_WORD.fullmatch, re.findall(r"[^\W_]+", text))) and not _PHRASE.search(text)


def _is_for_settings(path: str) -> bool:
    folder = os.path.basename(os.path.dirname(path)).lower()
    name = os.path.basename(path).lower()
    return bool(_NAMED_FOR_SETTINGS.search(name)) or folder.lstrip(".") in ("secrets", "credentials", "keys")


def _in_value(name: str, value: str, *, by_default: bool) -> Iterator[Secret]:
    """`by_default` makes it a secret whatever its name, unless it is ordinary words."""
    if found := _URL_PASSWORD.search(value):
        value, password = value.replace(found[1], "@"), found[2]
        if len(password) < SHORTEST or password in value:
            # Alone, as in postgres://postgres:postgres@localhost, it would be found in ordinary text.
            yield Secret(name, found[1])
        else:
            yield from {Secret(name, password), Secret(name, unquote(password))}
    if len(value) < SHORTEST or (value.startswith("/") and os.path.exists(value)):
        return
    is_named = _says_secret(name)
    if (is_named and "://" not in value) or ((is_named or by_default) and not is_plain(value)):
        yield Secret(name, value)


def _says_secret(name: str) -> bool:
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|[.-]", "_", name).lower()
    return bool(_SAYS_SECRET.search(words)) and not _POINTS_TO_ONE.search(words)
