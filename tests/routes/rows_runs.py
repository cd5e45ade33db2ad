from tests.routes.matrix import COMMITTEE, EDITORS, SIGNED_IN, Row

ROWS = [
    Row("GET", "/api/v1/domains/club/reflection/queue", allowed=EDITORS, forbidden="member guest"),
    Row("GET", "/api/v1/domains/committee/reflection/queue", allowed=COMMITTEE),
    Row("GET", "/api/v1/domains/club/reflection/summary", allowed=SIGNED_IN),
    Row("GET", "/api/v1/domains/committee/reflection/summary", allowed=COMMITTEE),
    Row("GET", "/api/v1/evolve", allowed=SIGNED_IN),
    Row("GET", "/api/v1/evolve?domains=committee", allowed=COMMITTEE),
]
