"""MCP server files, and the entry that each harness stores for one."""

import json
import re
import shlex
from typing import Any

from crystalline_web import files
from crystalline_web.errors import Invalid
from provisioning.dialects.prompt import Remarks, Skipped
from provisioning.harnesses.formats import Entry, Servers
from provisioning.settings_files import jsonc

_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,63}")
_KEYS = {"env": re.compile(r"[A-Za-z_][A-Za-z0-9_]*"), "headers": re.compile(r"[A-Za-z0-9][A-Za-z0-9_.-]*")}
_TRANSPORTS = {"stdio": "stdio", "local": "stdio", "http": "http", "streamablehttp": "http", "sse": "sse"}
_CORE = {"stdio": ("command", "args", "env"), "http": ("url", "headers"), "sse": ("url", "headers")}
_VARIABLE = re.compile(r"\$\{(?:env:)?(\w+)\}")


def read(stem: str, data: bytes) -> dict[str, Entry]:
    """The servers of one file by name, as they were written."""
    document = jsonc.load(files.decode(data).removeprefix("\ufeff"))
    if "server" in document:
        servers = {document.get("name") or stem: document["server"]} if _named(document) else None
    else:
        servers = document.get("mcpServers")
    if not isinstance(servers, dict):
        raise Invalid("skipped: the file needs a `server` object (and `name` as text), or `mcpServers`")
    for name, server in servers.items():
        if not _NAME.fullmatch(name):
            raise Invalid(f"{name!r} is not a server name; use letters, digits, '-' and '_', a letter first")
        _checked(server)
    return servers


def _named(document: Entry) -> bool:
    return isinstance(document.get("name") or "", str)


def _checked(server: Any) -> tuple[str, Entry, Entry]:
    """Its transport, the members that every harness has, and the others."""
    if not isinstance(server, dict):
        raise Invalid("a server must be a JSON object")
    rest = {("url" if key == "httpUrl" else key): value for key, value in server.items() if value is not None}
    said = rest.pop("type", "stdio" if "command" in rest else "http")
    if not (transport := _TRANSPORTS.get(re.sub("[-_]", "", str(said).lower()))):
        raise Invalid(f"the type {said!r} is none of stdio, http and sse")
    core = {key: rest.pop(key) for key in _CORE[transport] if key in rest}
    first = _CORE[transport][0]
    if not isinstance(core.get(first), str) or not core[first].strip() or core[first].startswith("-"):
        raise Invalid("a server needs a `command` or a `url`, as text that does not start with '-'")
    if first == "url" and not core["url"].lower().startswith(("http://", "https://", "${")):
        raise Invalid(f"the url {core['url']!r} must start with http:// or https://")
    if re.search("[\ud800-\udfff]", json.dumps(server, ensure_ascii=False)):
        raise Invalid("a `\\u` escape stands for half a character")
    if not isinstance(core.get("args", []), list):
        raise Invalid("`args` must be a list")
    core[first] = _word(core[first])
    core["args"] = [_word(argument) for argument in core.get("args", [])]
    for key, pattern in _KEYS.items():
        pairs = core.get(key, {})
        if not isinstance(pairs, dict) or not all(map(pattern.fullmatch, pairs)):
            raise Invalid(f"`{key}` must be an object whose names are letters, digits and '_'")
        core[key] = {name: _word(value) for name, value in pairs.items()}
    return transport, {key: value for key, value in core.items() if value}, rest


def _word(value: Any) -> str:
    if isinstance(value, bool | int):
        return json.dumps(value)
    if not isinstance(value, str) or "\0" in value:
        raise Invalid(f"{value!r} must be text in quotes")
    return value


def digest(value: Any) -> str:
    text = json.dumps(value, separators=(",", ":"), sort_keys=True, ensure_ascii=False, default=str)
    return files.sha256(text.encode(errors="backslashreplace"))


def stored_digest(entry: Any) -> str:
    """The same for every spelling of an entry: harnesses add defaults when they rewrite their file."""
    if not isinstance(entry, dict):
        return digest(entry)
    defaults: tuple[Any, ...] = ([], {}, None, ["*"])
    plain = {key: value for key, value in entry.items() if value not in defaults}
    if plain.get("type") in ("stdio", "local"):
        del plain["type"]
    return digest(plain)


def command_line(server: Entry) -> str:
    """What the harness would start or call, for the person who decides."""
    transport, core, rest = _checked(server)
    if transport == "stdio":
        variables = [f"{name}={shlex.quote(value)}" for name, value in core.get("env", {}).items()]
        line = " ".join([*variables, shlex.join([core["command"], *core.get("args", [])])])
    else:
        headers = [shlex.quote(f"{name}: {value}") for name, value in core.get("headers", {}).items()]
        line = " ".join([transport, core["url"], *headers])
    return f"{line} {json.dumps(rest, ensure_ascii=False)}" if rest else line


def render(server: Entry, form: Servers, remarks: Remarks) -> Entry:
    transport, core, rest = _checked(server)
    if rest.pop("disabled", False) is True or rest.pop("enabled", True) is False:
        raise Skipped("it is disabled")
    if transport not in form.shapes:
        raise Skipped(f"it has no {transport} transport")
    renames = form.renames.get(transport, {})
    entry = {renames.get(key, key): value for key, value in _with_variables(core, form, remarks).items()}
    return {**form.shapes[transport], **entry, **remarks.keep(rest, form.keys)}


def _with_variables(core: Entry, form: Servers, remarks: Remarks) -> Entry:
    """`${NAME}` keeps a secret out of the repository, and each harness spells it its own way."""
    spelling = r"${env:\1}" if form.variables == "prefixed" else r"${\1}"
    entry: Entry = json.loads(_VARIABLE.sub(spelling, json.dumps(core)))
    if form.variables != "listed":
        return entry
    for name, value in list(entry.get("env", {}).items()):
        if value == f"${{{name}}}":
            entry.setdefault("env_vars", []).append(name)
            del entry["env"][name]
    for name, value in list(entry.get("headers", {}).items()):
        if whole := _VARIABLE.fullmatch(value):
            entry.setdefault("env_http_headers", {})[name] = whole[1]
        elif name.lower() == "authorization" and (token := re.fullmatch(r"Bearer \$\{(\w+)\}", value)):
            entry["bearer_token_env_var"] = token[1]
        else:
            continue
        del entry["headers"][name]
    if "${" in json.dumps(entry):
        remarks.say("a `${NAME}` is not filled in from the environment")
    return {key: value for key, value in entry.items() if value}
