"""The rows that a judge goes by. The judges of many domains may share one reading of them."""

from collections import defaultdict
from collections.abc import Collection
from functools import cached_property
from typing import Any

from crystalline_web.engrams import sql


class Records:
    """By domain id. `page` and `keys` are a `Judge`'s."""

    def __init__(
        self, domains: Collection[int], page: int | None = None, keys: Collection[str] | None = None
    ) -> None:
        self._domains, self._page, self._keys = domains, page, keys

    @cached_property
    def yeses(self) -> dict[int, list[Any]]:
        """Newest first."""
        column, ids = ("domain_id", self._domains) if self._page is None else ("id", [self._page])
        found = defaultdict(list)
        for domain, *row in sql.rows(
            "SELECT p.domain_id, y.id, page_id, source_id, giver, giver_name, given_at, accounts, "
            "repository, github, releases FROM reflection_page p JOIN reflection_yes y ON page_id = p.id "
            f"WHERE {sql.among(f'p.{column}')} ORDER BY y.id DESC",
            sql.listed(ids),
        ):
            found[domain].append(row)
        return found

    @cached_property
    def clearances(self) -> dict[int, dict[str, str]]:
        keys = [] if self._keys is None else [sql.listed(self._keys)]
        where = sql.among("domain_id") + f" AND {sql.among('key')}" * len(keys)
        found: dict[int, dict[str, str]] = defaultdict(dict)
        for domain, key, readers in sql.rows(
            f"SELECT domain_id, key, readers FROM reflection_clearance WHERE {where}",
            *(sql.listed(self._domains), *keys),
        ):
            found[domain][key] = readers
        return found
