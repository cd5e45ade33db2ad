"""`python -m docs.reference` writes reference.md from what the product declares. A test keeps it current."""

import re
from inspect import signature
from pathlib import Path

import click

PAGE = Path(__file__).with_suffix(".md")

VARIABLES = {
    "CRYSTALLINE_CONFIG": "The path of `config.yaml`; otherwise `$XDG_CONFIG_HOME/crystalline/config.yaml`",
    "CRYSTALLINE_DOMAIN_<NAME>": "A domain's folder. With `_ORIGIN` added, its `owner/repo[/path][@branch]`",
    "CRYSTALLINE_GITHUB_APP_CLIENT_ID": "The App's client id, for sign-in",
    "CRYSTALLINE_GITHUB_APP_CLIENT_SECRET": "Its client secret",
    "CRYSTALLINE_GITHUB_APP_PRIVATE_KEY": "Its private key",
    "CRYSTALLINE_GITHUB_APP_WEBHOOK_SECRET": "Its webhook secret",
    "CRYSTALLINE_GITHUB_TOKEN": "A GitHub token, where there is no App",
    "CRYSTALLINE_REMOTE_URL": "The server that this machine is connected to",
    "CRYSTALLINE_REMOTE_TOKEN": "The token for it",
    "CRYSTALLINE_REMOTE_TOKEN_FILE": "A file that holds that token",
    "CRYSTALLINE_RUN_DOMAIN": "Set by a run for its harness, so that the hook tells of no other domain",
    "CRYSTALLINE_MCP_CONFIG": "Set by a run for `runs.command`: a file with the server's URL and headers",
    "CRYSTALLINE_LOG_LEVEL": "How much is logged",
    "CRYSTALLINE_TRACEBACK": "Set it to see a command's failure as a traceback",
    "DATABASE_URL": "PostgreSQL, in place of SQLite in `$XDG_STATE_HOME/crystalline/`",
    "REDIS_URL": "Celery's broker. With it, workers and beat run as processes of their own",
}
CODES = {
    "not_found": "Unknown, or hidden",
    "unauthenticated": "No valid session or token",
    "forbidden": "Visible, but the right is too low",
    "outside_run": "An unattended write to another domain",
    "source_too_wide": "The rule refuses a source, or the question got no yes",
    "source_not_on_github": "A local or virtual source on a team page",
    "copied_text": "Text repeats an engram that the page may not draw on",
    "readers_unknown": "The database or a collaborator list cannot be had",
    "readers_changed": "Readers or repository changed since the question",
    "conflict": "A stale checksum, a taken name, or Reflection is off",
    "invalid": "Bad input",
    "too_large": "Past a limit",
    "throttled": "Too many failed sign-ins",
    "unavailable": "A folder or another server cannot be reached",
    "internal": "A fault of ours; the log says where",
}


def table(header, rows):
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(
        "| " + " | ".join(str(cell).replace("|", "\\|") for cell in line) + " |" for line in lines
    )


def first_sentence(text):
    return re.split(r"(?<=[.?])\s", " ".join((text or "").split()), maxsplit=1)[0]


def spelled_default(value):
    return "" if value in (None, [], "") else f"`{str(value).lower() if isinstance(value, bool) else value}`"


def command_rows(command, words):
    context = click.Context(command)
    own = [one for one in command.params if not {"--json", "--config"} & set(one.opts)]
    arguments = [one.make_metavar(context) for one in own if isinstance(one, click.Argument)]
    options = [max(one.opts, key=len) for one in own if isinstance(one, click.Option) and not one.hidden]
    children = getattr(command, "commands", {})
    if not children or command.invoke_without_command:
        yield (
            f"`{' '.join([*words, *arguments])}`",
            " ".join(f"`{one}`" for one in options),
            first_sentence(command.help),
        )
    for name, child in children.items():
        if not child.hidden:
            yield from command_rows(child, [*words, *arguments, name])


def text():
    from crystalline_web import limits
    from crystalline_web.cli.commands import COMMANDS
    from crystalline_web.cli.root import root
    from crystalline_web.config_keys import SETTINGS
    from crystalline_web.mcp.registry import tools

    commands = [row for name in COMMANDS for row in command_rows(root.get_command(None, name), [name])]
    tool_rows = []
    for name, tool in sorted(tools().items()):
        parameters = [one for one in signature(tool.work).parameters.values() if one.name != "basis"][1:]
        spelled = (f"**`{one.name}`**" if one.default is one.empty else f"`{one.name}`" for one in parameters)
        tool_rows.append((f"`{name}`", " ".join(spelled), first_sentence(tool.work.__doc__)))
    settings = [(f"`{one.key}`", spelled_default(one.default), one.help) for one in SETTINGS.values()]
    stated = [
        ("A page or an engram", f"{limits.DOCUMENT_BYTES // limits.MIB} MiB"),
        ("An attachment", f"{limits.ATTACHMENT_BYTES // limits.MIB} MiB"),
        ("A comment", f"{limits.COMMENT_BYTES // limits.KIB} KiB"),
        ("Sections on a page", f"{limits.SECTIONS:,}"),
        ("Sources on a section", limits.SOURCES),
        ("Nesting of frontmatter or markdown", limits.NESTING),
        ("A query", f"{limits.QUERY_CHARACTERS:,} characters"),
    ]
    parts = [
        "# Reference",
        "Made by `python -m docs.reference`.",
        "## Commands",
        "Each takes `--json`, `--config FILE` and `--help`; `--db` goes before the command.\n"
        "Exit 0 is success, and an error is one message on standard error.\n"
        "`python manage.py crystalline` is the same command.",
        table(("Command", "Options", "Does"), commands),
        "## MCP tools",
        "Required parameters are bold.",
        table(("Tool", "Parameters", "Does"), tool_rows),
        "## Settings",
        "They live in `config.yaml`. A variable overrides each: `service.read_only` is\n"
        "`CRYSTALLINE_SERVICE_READ_ONLY`.",
        table(("Key", "Default", "Meaning"), settings),
        "## Other variables",
        table(("Variable", "Meaning"), ((f"`{name}`", about) for name, about in VARIABLES.items())),
        "## Error codes",
        table(("Code", "When"), ((f"`{code}`", when) for code, when in CODES.items())),
        "## Limits",
        "Past one, a request gets `too_large`. A file on disk is reported, and the rest is served.",
        table(("What", "At most"), stated),
    ]
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    import os

    import django

    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
    django.setup()
    PAGE.write_text(text())
