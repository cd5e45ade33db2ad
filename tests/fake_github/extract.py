"""Remake `openapi.json.gz`, the part of GitHub's own description that the fake is checked against.

    npm install @octokit/openapi @octokit/openapi-webhooks
    python tests/fake_github/extract.py node_modules/@octokit/openapi node_modules/@octokit/openapi-webhooks

Both packages are under the MIT licence in OCTOKIT-LICENSE.
"""

import gzip
import json
import re
import sys
from pathlib import Path

OPERATIONS = [
    "get /app",
    "get /app/hook/config",
    "post /app/installations/{installation_id}/access_tokens",
    "get /repos/{owner}/{repo}",
    "get /repos/{owner}/{repo}/installation",
    "get /repos/{owner}/{repo}/collaborators",
    "get /repos/{owner}/{repo}/pulls",
    "post /repos/{owner}/{repo}/pulls",
    "get /repos/{owner}/{repo}/pulls/{pull_number}",
    "patch /repos/{owner}/{repo}/pulls/{pull_number}",
    "get /user",
    "get /users/{username}",
]
WEBHOOKS = [
    "member-added",
    "member-edited",
    "member-removed",
    "membership-added",
    "ping",
    "push",
    "repository-privatized",
    "repository-publicized",
    "repository-renamed",
]
PROSE = {"description", "example", "examples", "title", "externalDocs", "discriminator"}


def without_prose(value, names=False):
    """`names` marks a mapping whose keys are property names, one of which may well be "description"."""
    if isinstance(value, list):
        return [without_prose(item) for item in value]
    if not isinstance(value, dict):
        return value
    return {
        key: without_prose(item, not names and key == "properties")
        for key, item in value.items()
        if names or key not in PROSE
    }


def body(document, holder):
    if "$ref" in holder:
        holder = document["components"]["responses"][holder["$ref"].rpartition("/")[2]]
    return without_prose(holder.get("content", {}).get("application/json", {}).get("schema"))


def with_components(document, part):
    schemas, waiting = {}, [part]
    while waiting:
        for name in re.findall(r'"#/components/schemas/([^"]+)"', json.dumps(waiting.pop())):
            if name not in schemas:
                schemas[name] = without_prose(document["components"]["schemas"][name])
                waiting.append(schemas[name])
    return {"bodies": part, "components": {"schemas": schemas}}


def main(*packages):
    rest, hooks = (json.loads(Path(name, "generated/api.github.com.json").read_bytes()) for name in packages)
    # As published, an installation's account would have to be a user and an enterprise at once.
    account = rest["components"]["schemas"]["installation"]["properties"]["account"]
    account["anyOf"] = account.pop("allOf")
    replies = {}
    for operation in OPERATIONS:
        verb, path = operation.split()
        for status, reply in rest["paths"][path][verb]["responses"].items():
            replies[f"{operation} {status}"] = body(rest, reply)
    payloads = {name: body(hooks, hooks["webhooks"][name]["post"]["requestBody"]) for name in WEBHOOKS}
    extract = {"rest": with_components(rest, replies), "webhooks": with_components(hooks, payloads)}
    Path(__file__).with_name("openapi.json.gz").write_bytes(
        gzip.compress(json.dumps(extract).encode(), mtime=0)
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
