from tests.routes.matrix import COMMITTEE, EDITORS, EVERYONE, SIGNED_IN, Row

LEASE = "/api/v1/domains/{}/leases/{}".format
STALE = {"data": {"token": "cml_stale"}, "status": 409}

ROWS = [
    Row("GET", "/api/v1/openapi.json", EVERYONE),
    Row("GET", "/api/v1/", EVERYONE, status=404),
    Row("GET", "/api/v1/ctl", EVERYONE, status=404),
    Row("POST", LEASE("club", "reflect"), EDITORS, "member guest"),
    Row("POST", LEASE("club", "evolve"), EDITORS, "member"),
    Row("POST", LEASE("committee", "reflect"), COMMITTEE),
    Row("PUT", LEASE("club", "reflect"), EDITORS, "member guest", **STALE),
    Row("DELETE", LEASE("committee", "reflect"), COMMITTEE, **STALE),
    # These take a token, and tests/doors/test_matrix.py brings one.
    Row("GET", "/api/v1/connection", SIGNED_IN, status="sign in"),
    Row("GET", "/api/v1/resource?uri=crystalline://committee/budget", SIGNED_IN, status="sign in"),
    Row("POST", "/api/v1/tools/list_domains", SIGNED_IN, status="sign in"),
]
