from tests.routes.matrix import EVERYONE, Row

ROWS = [
    Row("GET", "/.well-known/agent-skills/index.json", EVERYONE),
    Row("GET", "/.well-known/agent-skills/crystalline/SKILL.md", EVERYONE),
    Row("GET", "/.well-known/ai-catalog.json", EVERYONE),
    Row("GET", "/.well-known/ard.json", EVERYONE),
    Row("GET", "/robots.txt", EVERYONE),
]
