"""Every setting of `config.yaml`: its default, its kind and what it does."""

from collections.abc import Callable
from typing import Any, NamedTuple
lazy import shlex

from crystalline_web.errors import Invalid

DEFAULT_ADDRESS = "127.0.0.1:7411"


def parse_switch(key: str, value: Any) -> bool:
    word = str(value).strip().lower()
    if word in ("true", "on", "yes", "1"):
        return True
    if word in ("false", "off", "no", "0"):
        return False
    raise Invalid(f"{key} must be true or false, not {value!r}")


def _text(key: str, value: Any) -> str:
    if isinstance(value, dict | list):
        raise Invalid(f"{key} must be one value")
    return str(value).strip()


def _count(key: str, value: Any) -> int:
    if not str(value).isdecimal() or int(value) < 1:
        raise Invalid(f"{key} must be a whole number above 0, not {value!r}")
    return int(value)


def _words(key: str, value: Any) -> list[str]:
    items = value if isinstance(value, list) else _text(key, value).split(",")
    return [word for item in items if (word := _text(key, item))]


def _url(key: str, value: Any) -> str:
    url = _text(key, value).rstrip("/")
    if not url.startswith(("http://", "https://")):
        raise Invalid(f"{key} must start with http:// or https://, not {value!r}")
    return url


def _address(key: str, value: Any) -> str:
    if str(value).lower() in ("true", "false"):
        return DEFAULT_ADDRESS
    host, _, port = _text(key, value).rpartition(":")
    if not port.isdecimal() or int(port) > 65535:
        raise Invalid(f"{key} must look like {DEFAULT_ADDRESS}, not {value!r}")
    return f"{host or '127.0.0.1'}:{port}"


def _security(key: str, value: Any) -> str:
    if (word := _text(key, value).lower()) not in ("starttls", "tls", "none"):
        raise Invalid(f"{key} must be starttls, tls or none, not {value!r}")
    return word


def _command(key: str, value: Any) -> str:
    try:
        words = list(map(str, value)) if isinstance(value, list) else shlex.split(_text(key, value))
    except ValueError:
        raise Invalid(f"{key} leaves a quotation mark open") from None
    return shlex.join(words)


class Setting(NamedTuple):
    key: str
    default: Any
    kind: Callable[[str, Any], Any]
    help: str

    @property
    def variable(self) -> str:
        return "CRYSTALLINE_" + self.key.upper().replace(".", "_")

    def parse(self, value: Any) -> Any:
        return self.kind(self.key, value)


_DECLARED = [
    Setting("service.http", DEFAULT_ADDRESS, _address, "The address that `serve` listens on."),
    Setting("service.public_url", None, _url, "The URL at which members reach this server."),
    Setting("service.allowed_hosts", [], _words, "Host names to answer, beside loopback and the URL's."),
    Setting("service.proxies", [], _words, "Proxies beyond loopback whose X-Forwarded headers are believed."),
    Setting("service.read_only", False, parse_switch, "Refuse every write to engrams, pages and threads."),
    Setting("auth.mcp", True, parse_switch, "Require a token at `/mcp`. False makes the open tier."),
    Setting("auth.anonymous", False, parse_switch, "Let visitors without an account read shared domains."),
    Setting("domains_root", "~/Documents/Crystalline", _text, "Where a domain goes that is given no folder."),
    Setting("database.url", None, _text, "A PostgreSQL URL. `DATABASE_URL` comes first."),
    Setting("email.host", None, _text, "The SMTP server. With `email.from`, it switches email on."),
    Setting("email.port", None, _count, "Its port: 587, 465 or 25 by `email.security`, unless given."),
    Setting("email.security", "starttls", _security, "`starttls`, `tls` or `none`."),
    Setting("email.user", None, _text, "The name to sign in to the SMTP server with."),
    Setting("email.password", None, _text, "Its password."),
    Setting("email.from", None, _text, "The sender, such as `Crystalline <kb@example.org>`."),
    Setting("github.api_url", "https://api.github.com", _url, "GitHub's API, or an Enterprise host's."),
    Setting("github.app_id", None, _count, "The GitHub App's id. With it, access follows GitHub."),
    Setting("github.poll_secs", 300, _count, "Seconds between pulls of a team domain."),
    Setting(
        "github.agent_identity", None, _text, "The account that the open tier acts as on GitHub domains."
    ),
    Setting("runs.account", None, _text, "The account that scheduled runs act as."),
    Setting("runs.reflect", [], _words, "The domains whose reflect runs are scheduled."),
    Setting("runs.evolve", [], _words, "The domains whose evolve runs are scheduled."),
    Setting("runs.command", None, _command, "A harness that you vouch for, in place of Claude Code."),
    Setting("runs.model", None, _text, "The model that Claude Code is asked for."),
    Setting("runs.timeout_secs", 1800, _count, "Seconds after which a run is stopped."),
    Setting("runs.at_once", 2, _count, "How many scheduled runs go at the same time."),
    Setting("runs.keep_days", 90, _count, "Days for which a run's evidence is kept."),
]
SETTINGS = {declared.key: declared for declared in _DECLARED}
# Never shown.
SECRETS = ("email.password",)
# Read once, as a process starts.
AT_START = ("service.http", "service.public_url", "service.allowed_hosts", "database.url", "service.proxies")


def setting(key: str) -> Setting:
    if key not in SETTINGS:
        raise Invalid(f"there is no setting {key!r}; the settings are {', '.join(SETTINGS)}")
    return SETTINGS[key]
