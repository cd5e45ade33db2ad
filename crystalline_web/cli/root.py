"""The top-level group: lazy loading, the shared options, and errors as one plain message."""

import os
from pkgutil import resolve_name

import click

from crystalline_web import __version__
from crystalline_web.cli.commands import COMMANDS
from crystalline_web.cli.output import note
from crystalline_web.errors import Refusal


def _use_json(context: click.Context, _option: click.Parameter, value: bool) -> None:
    if value:
        context.meta["json"] = True


def _use_database(_context: click.Context, _option: click.Parameter, value: str | None) -> None:
    if value:
        os.environ["DATABASE_URL"] = value if "://" in value else f"sqlite:///{os.path.abspath(value)}"


_JSON = click.Option(
    ["--json"], is_flag=True, expose_value=False, callback=_use_json, help="Print one JSON value."
)
_CONFIG = click.Option(["--config"], metavar="FILE", expose_value=False, help="Use this config.yaml.")
_DATABASE = click.Option(
    ["--db"], metavar="FILE|URL", expose_value=False, callback=_use_database, help="Use this database."
)


def _with_shared_options(command: click.Command) -> click.Command:
    if _JSON not in command.params:
        command.params += [_JSON, _CONFIG]
        for child in getattr(command, "commands", {}).values():
            _with_shared_options(child)
    return command


class _Root(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if not (entry := COMMANDS.get(cmd_name)):
            return None
        if entry.django:
            resolve_name("crystalline_web.boot:start")()
        return _with_shared_options(resolve_name(entry.target))

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, entry.summary) for name, entry in COMMANDS.items()])


root = _Root(
    "crystalline",
    help="A knowledge server for teams and their AI agents.",
    params=[_JSON, _CONFIG, _DATABASE],
)
click.version_option(__version__, prog_name="crystalline")(root)


def run(arguments: list[str]) -> int:
    """Run one command line and give its exit code."""
    # Django starts before a command's own options are parsed, and reads the configuration.
    for word, following in zip(arguments, [*arguments[1:], ""], strict=False):
        if word.partition("=")[0] == "--config":
            os.environ["CRYSTALLINE_CONFIG"] = os.path.abspath(word.partition("=")[2] or following)
    try:
        code = root.main(arguments, "crystalline", standalone_mode=False)
    except click.ClickException as error:
        error.show()
        return error.exit_code
    except click.Abort:
        return 130
    except Exception as error:
        if os.environ.get("CRYSTALLINE_TRACEBACK"):
            raise
        note(f"error: {error.message if isinstance(error, Refusal) else error or type(error).__name__}")
        return 1
    return code if isinstance(code, int) else 0
