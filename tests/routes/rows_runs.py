from crystalline_web.mcp import calls
from tests.routes import rows_page_api
from tests.routes.matrix import COMMITTEE, EDITORS, SIGNED_IN, Row
from tests.runs.scene import begun

STALE = {"data": {"token": "cml_stale", "ending": "done"}, "status": 409}


def _run(club, domain):
    home, held, number, agent = begun(club, "chair", domain)
    calls.result(agent(), "search_engrams", query="paperback")
    home.finish(held, "done", "", "A log.", False)
    return number


def prepare(club):
    return {domain: _run(club, domain) for domain in ("club", "committee")}


def hide(club):
    rows_page_api.hide(club)
    _run(club, "committee")


def curators(method, url, **more):
    def about(domain):
        return url.replace("DOMAIN", domain).replace("RUN", f"{{{domain}}}")

    return [
        Row(method, about("club"), EDITORS, "member guest", **more),
        Row(method, about("committee"), COMMITTEE, **more),
    ]


ROWS = [
    *curators("GET", "/api/v1/domains/DOMAIN/reflection/queue"),
    Row("GET", "/api/v1/evolve", SIGNED_IN),
    Row("GET", "/api/v1/evolve?domains=committee", COMMITTEE),
    Row("GET", "/api/v1/runnable/reflect", SIGNED_IN),
    *curators("GET", "/api/v1/domains/DOMAIN/leases/reflect"),
    *curators("POST", "/api/v1/domains/DOMAIN/leases/reflect/run", **STALE),
    *curators("PUT", "/api/v1/domains/DOMAIN/leases/reflect/run", **STALE),
    *curators("POST", "/api/v1/domains/DOMAIN/leases/reflect/finish", **STALE),
    *curators("GET", "/api/v1/domains/DOMAIN/runs"),
    *curators("GET", "/api/v1/domains/DOMAIN/runs/RUN"),
    Row("GET", "/api/v1/domains/club/runs/99999999999999999999", EDITORS, "member guest", status=404),
    *curators("GET", "/d/DOMAIN/runs"),
    *curators("GET", "/d/DOMAIN/runs/RUN"),
    Row("GET", "/maintenance", SIGNED_IN),
    Row("GET", "/d/club/maintenance", f"{EDITORS} member"),
    Row("GET", "/d/committee/maintenance", COMMITTEE),
]
