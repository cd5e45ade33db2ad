"""`crystalline mcp`, and `crystalline tool` for one call. Both start Django themselves."""

import gc
import json
import sys
from collections.abc import Callable
from importlib import import_module
from typing import TYPE_CHECKING, Any

import click

from crystalline_web import boot
from crystalline_web.cli import output
from crystalline_web.errors import Invalid
from crystalline_web.serve import logs
from crystalline_web.serve.options import read_only_option

if TYPE_CHECKING:
    from crystalline_web.access.caller import Session
    from crystalline_web.mcp.calls import Question


def _session_options[Command: Callable[..., Any]](command: Command) -> Command:
    command = click.option("--domain", metavar="D", help="Work unattended on this domain alone.")(command)
    return click.option("--unattended", is_flag=True, help="Nobody is behind this session.")(command)


def _start(unattended: bool, domain: str | None) -> Session:
    # Imports make many objects and no garbage.
    gc.disable()
    boot.start()
    logs.configure("warning")
    from crystalline_web.access.caller import Caller, Session

    if domain is not None:
        Caller.owner().domain(domain)
    return Session("crystalline", unattended or domain is not None, domain or "")


def _import_sdk() -> None:
    """The SDK declares hundreds of models, and a session uses a dozen. Each is built on first use."""
    from pydantic import BaseModel

    BaseModel.model_config["defer_build"] = True
    import_module("mcp.server")
    del BaseModel.model_config["defer_build"]


@click.command()
@click.option(
    "--embedded", is_flag=True, expose_value=False, help="Need no running server. This is always so."
)
@read_only_option
@_session_options
def mcp(unattended: bool, domain: str | None) -> None:
    """Serve MCP on standard input and output, as the machine owner."""
    session = _start(unattended, domain)
    _import_sdk()
    from crystalline_web.mcp import stdio

    stdio.run(session)


@click.command()
@click.argument("name")
@click.argument("arguments", metavar="JSON", default="{}")
@click.option("--as", "account", metavar="USER", help="Call it with this account's rights.")
@_session_options
def tool(name: str, arguments: str, account: str | None, unattended: bool, domain: str | None) -> int:
    """Call one MCP tool and print its answer. With - for JSON, read it from standard input."""
    given = _parsed(sys.stdin.buffer.read() if arguments == "-" else arguments)
    session = _start(unattended, domain)
    from crystalline_web.access.caller import Caller
    from crystalline_web.engrams import watcher
    from crystalline_web.mcp import calls

    gc.enable()
    watcher.catch_up(output.progress)
    caller = Caller.owner("cli", session) if account is None else Caller.named(account, "cli", session)
    answer = calls.call(caller, name, given)
    if (
        (refusal := answer.refusal)
        and (question := answer.question)
        and sys.stdin.isatty()
        and sys.stderr.isatty()
    ):
        if _says_yes(question):
            answer = calls.call(caller.refreshed(), name, given, basis=question.basis)
        else:
            answer = calls.Answer.declined(refusal.code)
    output.show(answer.data, answer.data if isinstance(answer.data, str) else None)
    if answer.refusal and isinstance(answer.data, dict):
        output.note(f"error: {answer.data['error']['message']}")
    return 1 if answer.refusal else 0


def _parsed(text: str | bytes) -> dict[str, Any]:
    try:
        value = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise Invalid(f"the arguments are not JSON: {error}") from None
    if not isinstance(value, dict):
        raise Invalid('the arguments must be one JSON object, such as {"domain": "club"}')
    return value


def _says_yes(question: Question) -> bool:
    output.note(f"{question.title}\n\n{question.text}\n")
    return click.confirm("Yes, share it with these readers", default=False, err=True)
