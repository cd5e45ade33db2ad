"""Flagging the citations whose engrams are no longer as cited. The caller holds the write lock."""

from collections.abc import Collection

from crystalline_web.engrams import sql

# In SQL, the engram `e` that a citation `c` names. The gap takes the id of the domain called `c.source`.
CITED = "e.permalink = c.engram AND e.domain_id = CASE c.source WHEN '' THEN c.domain_id ELSE {} END"


def check(which: str, *parameters: object) -> None:
    cited = CITED.format("(SELECT id FROM domains_domain WHERE name = c.source)")
    sql.rows(
        f"UPDATE reflection_citation AS c SET stale = NOT stale WHERE {which} AND stale = EXISTS "
        f"(SELECT 1 FROM engrams_engram e WHERE {cited} AND e.checksum = c.checksum AND NOT e.retired)",
        *parameters,
    )


def check_citing(domain_id: int, permalinks: Collection[str] | None = None) -> None:
    """Those of these engrams of this domain, or of any."""
    named = "source = (SELECT name FROM domains_domain WHERE id = %s)"
    if permalinks is None:
        # The index starts with the citing domain.
        check(f"domain_id IN (SELECT id FROM domains_domain) AND {named}", domain_id)
        check("domain_id = %s AND source = ''", domain_id)
    else:
        which = f"{sql.among('engram')} AND ({named} OR domain_id = %s AND source = '')"
        check(which, sql.listed(permalinks), domain_id, domain_id)
