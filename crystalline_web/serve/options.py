"""Options that stand for settings."""

import os

import click

from crystalline_web import config
from crystalline_web.config_keys import setting


def override(key: str, value: object) -> None:
    """A setting for this process and those it starts."""
    os.environ[setting(key).variable] = str(setting(key).parse(value))
    config.forget()


read_only_option = click.option(
    "--read-only",
    is_flag=True,
    expose_value=False,
    callback=lambda _context, _option, value: override("service.read_only", value) if value else None,
    help="Refuse every write to engrams, pages and threads.",
)
