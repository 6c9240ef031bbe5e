"""Pointing fresh copies of the clients at our model, with every other use of the network switched off."""

import json
import socket
from pathlib import Path

_CODEX_FEATURES = """plugins remote_plugin apps tool_suggest daemon_auto_start daemon_updates in_app_updates
api_key_model_discovery skill_mcp_dependency_install""".split()  # noqa: SIM905


def require_only_loopback():
    interfaces = [name for _, name in socket.if_nameindex()]
    if interfaces != ["lo"]:
        raise SystemExit(f"Real clients run only where there is nothing but loopback, not {interfaces}.")


def set_up(name, home, url, tools: Path):
    """Writes its settings under `home`. Returns its variables, and the directories for its PATH."""
    require_only_loopback()
    programs = {
        "codex": tools / "npm/node_modules/.bin/codex",
        "gemini": tools / "npm/node_modules/.bin/gemini",
        "opencode": next((tools / "npm/node_modules").glob("opencode-linux-*64/bin/opencode")),
        "aider": tools / "aider/bin/aider",
    }
    (home.path / "bin").mkdir()
    for link, target in {
        name: programs[name],
        "node": tools / "node/bin/node",
        "rg": tools / "node/bin/rg",
    }.items():
        (home.path / "bin" / link).symlink_to(target)
    variables = {"codex": _codex, "gemini": _gemini, "opencode": _opencode, "aider": _aider}[name](home, url)
    return {**variables, "PATH": f"{home.env['PATH']}:{home.path / 'bin'}"}


def _codex(home, url):
    settings = f"""
model = "gpt-5.5"
model_provider = "scripted"
chatgpt_base_url = "{url}"
cli_auth_credentials_store = "file"
check_for_update_on_startup = false
web_search = "disabled"
analytics.enabled = false
feedback.enabled = false
otel = {{ exporter = "none", trace_exporter = "none", metrics_exporter = "none" }}
features = {{ {", ".join(f"{feature} = false" for feature in _CODEX_FEATURES)} }}
[model_providers.scripted]
name = "scripted"
base_url = "{url}/v1"
env_key = "SCRIPTED_KEY"
wire_api = "responses"
"""
    home.write({".codex/config.toml": settings})
    return {"SCRIPTED_KEY": "dummy"}


def _gemini(home, url):
    settings = {
        "security": {"auth": {"selectedType": "gemini-api-key"}},
        "privacy": {"usageStatisticsEnabled": False},
        "telemetry": {"enabled": False},
        "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
    }
    home.write({".gemini/settings.json": json.dumps(settings)})
    return {"GEMINI_API_KEY": "dummy", "GOOGLE_GEMINI_BASE_URL": url}


def _opencode(home, url):
    options = {"baseURL": f"{url}/v1", "apiKey": "dummy"}
    settings = {
        "provider": {
            "scripted": {"npm": "@ai-sdk/openai-compatible", "options": options, "models": {"m": {}}}
        },
        **dict.fromkeys(["model", "small_model"], "scripted/m"),
        **dict.fromkeys(["autoupdate", "lsp", "formatter"], False),
        "enabled_providers": ["scripted"],
        "share": "disabled",
    }
    lock = {"packages": {"": {"dependencies": {"@opencode-ai/plugin": "*"}}}}
    files = {
        "opencode.json": json.dumps(settings),
        "package-lock.json": json.dumps(lock),
        "node_modules/.keep": "",
    }
    home.write({f".config/opencode/{name}": text for name, text in files.items()})
    switches = ("AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD", "DEFAULT_PLUGINS")
    return {**{f"OPENCODE_DISABLE_{switch}": "true" for switch in switches}, "npm_config_offline": "true"}


def _aider(home, url):
    prices = {"gpt-4o": {"litellm_provider": "openai", "mode": "chat", "max_input_tokens": 128_000}}
    home.write({".aider/caches/model_prices_and_context_window.json": json.dumps(prices)})
    switches = ("ANALYTICS", "CHECK_UPDATE", "SHOW_RELEASE_NOTES", "DETECT_URLS", "SHOW_MODEL_WARNINGS")
    return {
        **{f"AIDER_{switch}": "false" for switch in switches},
        "OPENAI_API_KEY": "dummy",
        "OPENAI_API_BASE": f"{url}/v1",
        "AIDER_MODEL": "gpt-4o",
        "AIDER_DISABLE_PLAYWRIGHT": "true",
        "LITELLM_LOCAL_MODEL_COST_MAP": "True",
        "BROWSER": "/bin/true",
    }
