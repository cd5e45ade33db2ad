"""Plain SQL for the few hot paths where building a queryset would cost more than running it."""

import json
import re
from collections.abc import Iterable, Sequence
from typing import Any

from django.db import connection

_UNSTORABLE = re.compile("[\0\ud800-\udfff]")


def is_postgres() -> bool:
    return connection.vendor == "postgresql"


def rows(statement: str, *parameters: Any) -> list[Any]:
    with connection.cursor() as cursor:
        cursor.execute(statement, parameters)
        return list(cursor.fetchall()) if cursor.description else []


def insert(table: str, columns: str, values: Sequence[Sequence[Any]]) -> None:
    if not values:
        return
    with connection.cursor() as cursor:
        if not is_postgres():
            marks = ", ".join(["%s"] * len(values[0]))
            cursor.executemany(f"INSERT INTO {table} ({columns}) VALUES ({marks})", values)
            return
        with connection.wrap_database_errors, cursor.copy(f"COPY {table} ({columns}) FROM STDIN") as copy:
            for row in values:
                copy.write_row(row)


def among(column: str) -> str:
    """A condition with one parameter, made by `listed`, however many values there are."""
    return f"{column} = ANY(%s)" if is_postgres() else f"{column} IN (SELECT value FROM json_each(%s))"


def contains(column: str) -> str:
    return f"{'strpos' if is_postgres() else 'instr'}({column}, %s) > 0"


def listed(values: Iterable[int] | Iterable[str]) -> Any:
    """As text the list takes its column's type, and only then does PostgreSQL look it up by a hash."""
    items = list(values)
    if not is_postgres():
        return json.dumps(items, ensure_ascii=False)
    # The driver takes its time over a list.
    return f"{{{','.join(map(str, items))}}}" if items and isinstance(items[0], int) else items


def storable(text: str) -> str:
    """Without NUL and lone surrogates, which a database refuses even as a parameter."""
    return _UNSTORABLE.sub("\ufffd", text)
