"""`crystalline tool`: one call, without the protocol."""

import json
import sys
from collections.abc import Callable
from typing import Any, TypeVar

import click

from crystalline_web.access.caller import Caller, Session
from crystalline_web.cli import output
from crystalline_web.errors import Invalid
from crystalline_web.mcp import calls

Command = TypeVar("Command", bound=Callable[..., Any])


def session_options(command: Command) -> Command:
    command = click.option("--domain", default="", help="Work unattended on this domain alone.")(command)
    return click.option("--unattended", is_flag=True, help="Nobody is behind this session.")(command)


@click.command()
@click.argument("name")
@click.argument("arguments", metavar="JSON", default="{}")
@click.option("--as", "account", metavar="USER", help="Call it with this account's rights.")
@session_options
def tool(name: str, arguments: str, account: str | None, unattended: bool, domain: str) -> int:
    """Call one MCP tool and print its answer. With - for JSON, read it from standard input."""
    session = Session("crystalline", unattended or bool(domain), domain)
    caller = Caller.owner("cli", session) if account is None else Caller.named(account, "cli", session)
    given = _parsed(sys.stdin.buffer.read() if arguments == "-" else arguments)
    answer = calls.call(caller, name, given)
    if answer.question and sys.stdin.isatty() and _says_yes(answer.question):
        answer = calls.call(caller.refreshed(), name, given, basis=answer.question.basis)
    output.show(answer.data, answer.data if isinstance(answer.data, str) else None)
    if answer.refusal:
        output.note(f"error: {answer.refusal.message}")
    return 1 if answer.refusal else 0


def _parsed(text: str | bytes) -> dict[str, Any]:
    try:
        value = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise Invalid(f"the arguments are not JSON: {error}") from None
    if not isinstance(value, dict):
        raise Invalid('the arguments must be one JSON object, such as {"domain": "club"}')
    return value


def _says_yes(question: calls.Question) -> bool:
    output.note(f"{question.title}\n\n{question.text}\n")
    return click.confirm("Yes, share it with these readers", default=False, err=True)
