"""The fake's HTTP server, its switches for faults, and its webhook sender."""

import base64
import hashlib
import hmac
import html
import itertools
import json
import secrets
import subprocess
import threading
import traceback
import urllib.error
import urllib.request
import uuid
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

from tests.fake_github import rest, schemas
from tests.fake_github.rest import Answer
from tests.fake_github.world import GIT_ENVIRONMENT, App, Repository, Token, User

API = "/api/v3"
# GitHub's description leaves these out for most operations: redirects, bad credentials, limits, outages.
UNDESCRIBED = {301, 401, 403, 404, 429, 500, 502, 503}


@dataclass
class Request:
    verb: str
    path: str
    query: dict
    headers: dict
    body: bytes
    reply_headers: dict = field(default_factory=dict)

    @property
    def json(self):
        return json.loads(self.body)

    @property
    def secret(self):
        scheme, _, value = self.headers.get("authorization", "").partition(" ")
        return base64.b64decode(value).decode().partition(":")[2] if scheme == "Basic" else value

    @property
    def is_push(self):
        return self.verb == "POST" and self.path.endswith("/git-receive-pack")


class FakeGitHub:
    """Use as a context manager: on leaving, any reply that broke GitHub's description is an error."""

    def __init__(self, folder, *, validate=True):
        self.folder, self.validate = folder, validate
        self.app, self.private_mode = App(), False
        self.users, self.repositories, self.former_names = {}, [], {}
        self.tokens, self.issued, self.codes = {}, [], {}
        self.requests, self.faults = [], []
        # Called before each request is served; it may wait, change the world, or raise an Answer.
        self.intercept = lambda request: None
        # Where webhooks go instead of the App's URL: a function of body and headers that gives a status.
        self.receiver = None
        self._ids = itertools.count(1001)
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.github = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        self.api_url = self.url + API

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()
        assert not self.faults, self.faults

    def user(self, login, kind="User"):
        if login.lower() not in self.users:
            self.users[login.lower()] = User(next(self._ids), login, kind)
        return self.users[login.lower()]

    def repository(self, name, files=None, people=None, **facts):
        """`people` gives roles by login."""
        owner, _, short_name = name.partition("/")
        number = next(self._ids)
        made = Repository(number, self.user(owner), short_name, self.folder / f"{number}.git", **facts)
        made.direct = {self.user(login): role for login, role in (people or {}).items()}
        made.folder.mkdir(parents=True)
        made.git("init", "--bare", "--template=", "--initial-branch=main")
        if files:
            made.commit(files)
        self.repositories.append(made)
        return made

    def rename(self, repository, short_name):
        self.former_names[repository.name] = repository
        repository.short_name = short_name

    def issue(self, prefix, token):
        self.issued.append(f"{prefix}_{secrets.token_hex(18)}")
        self.tokens[self.issued[-1]] = token
        return self.issued[-1]

    def personal_token(self, login, scopes="repo, read:org"):
        return self.issue("ghp", Token(self.user(login), scopes))

    def fail(self, when=lambda request: True, status=503, message="Service Unavailable", **headers):
        """Answer so to the requests that `when` picks, until `recover`."""

        def intercept(request):
            if when(request):
                raise Answer(
                    status, message, {name.replace("_", "-"): str(value) for name, value in headers.items()}
                )

        self.intercept = intercept

    def recover(self):
        self.intercept = lambda request: None

    def webhook(self, name, repository=None, **fields):
        """The signed body and headers of an event such as "member-added"."""
        event, _, action = name.partition("-")
        fields |= {"action": action} if action else {}
        if repository:
            fields["repository"] = rest.repository_json(self, repository)
            fields["installation"] = {"id": repository.owner.id}
        body = self._described("webhooks", name, fields)
        signature = hmac.new(self.app.webhook_secret.encode(), body, hashlib.sha256).hexdigest()
        headers = {
            "X-GitHub-Event": event,
            "X-GitHub-Delivery": str(uuid.uuid4()),
            "Content-Type": "application/json",
        }
        return body, headers | {"X-Hub-Signature-256": f"sha256={signature}"}

    def deliver(self, body, headers):
        if self.receiver:
            return self.receiver(body, headers)
        try:
            with urllib.request.urlopen(
                urllib.request.Request(self.app.webhook_url, body, headers), timeout=10
            ) as reply:
                return reply.status
        except urllib.error.HTTPError as error:
            return error.code

    def announce(self, name, repository=None, **fields):
        return self.deliver(*self.webhook(name, repository, **fields))

    def add_collaborator(self, repository, login, role="read", *, silently=False):
        repository.direct[self.user(login)] = role
        return silently or self.announce("member-added", repository, member=self.user(login).json())

    def remove_collaborator(self, repository, login, *, silently=False):
        del repository.direct[self.user(login)]
        return silently or self.announce("member-removed", repository, member=self.user(login).json())

    def serve(self, request):
        self.requests.append(request)
        try:
            self.intercept(request)
            if request.path.startswith(API):
                return self._rest(request)
            return self._oauth(request) if request.path.startswith("/login/") else self._git(request)
        except Answer as answer:
            request.reply_headers |= {"Content-Type": "application/json", **answer.headers}
            return answer.status, json.dumps(answer.value).encode()

    def _described(self, document, name, value):
        text = json.dumps(schemas.complete(document, name, value))
        self.faults += schemas.faults(document, name, text) if self.validate else []
        return text.encode()

    def _rest(self, request):
        for verb, pattern, operation, function in rest.ROUTES:
            if verb == request.verb and (match := pattern.fullmatch(request.path.removeprefix(API))):
                return self._reply(request, operation, lambda: function(self, request, **match.groupdict()))  # noqa: B023
        self.faults.append(f"the fake has no {request.verb} {request.path}")
        raise Answer(404, "Not Found")

    def _reply(self, request, operation, answering):
        try:
            status, value = answering()
        except Answer as answer:
            if answer.status in UNDESCRIBED and not schemas.describes("rest", f"{operation} {answer.status}"):
                raise
            status, value = answer.status, answer.value
            request.reply_headers |= answer.headers
        request.reply_headers["Content-Type"] = "application/json; charset=utf-8"
        if (token := self.tokens.get(request.secret)) and token.scopes is not None:
            request.reply_headers["X-OAuth-Scopes"] = token.scopes
        if request.verb == "GET" and status == 200:
            request.reply_headers["ETag"] = f'"{hashlib.sha256(json.dumps(value).encode()).hexdigest()}"'
            if request.headers.get("if-none-match") == request.reply_headers["ETag"]:
                request.reply_headers.pop("Link", None)
                return 304, b""
        return status, self._described("rest", f"{operation} {status}", value)

    def _oauth(self, request):
        asked = request.query | dict(parse_qsl(request.body.decode()))
        if asked.get("client_id") != self.app.client_id:
            raise Answer(404, "Not Found")
        if request.path == "/login/oauth/access_token":
            user = (
                self.codes.pop(asked.get("code"), None)
                if asked["client_secret"] == self.app.client_secret
                else None
            )
            value = (
                {"access_token": self.issue("ghu", Token(user))}
                if user
                else {"error": "bad_verification_code"}
            )
            request.reply_headers["Content-Type"] = "application/json"
            return 200, json.dumps(value).encode()
        if request.verb == "GET":
            request.reply_headers["Content-Type"] = "text/html"
            form = '<form method="post" action="?{}"><input name="login"><button>Authorize</button></form>'
            return 200, form.format(html.escape(urlencode(request.query))).encode()
        request.reply_headers["Location"] = self.authorize(f"?{urlencode(request.query)}", asked["login"])
        return 302, b""

    def authorize(self, url, login):
        """Where GitHub sends the browser back to, once this user has agreed at `url`."""
        asked, code = dict(parse_qsl(urlsplit(url).query)), secrets.token_hex(10)
        self.codes[code] = self.user(login)
        return f"{asked['redirect_uri']}?{urlencode({'code': code, 'state': asked['state']})}"

    def _git(self, request):
        name, _, action = request.path[1:].partition(".git/")
        repository = rest.located(self, request, f"repos/{name}")
        pushing = "receive-pack" in action + request.query.get("service", "")
        token = self.tokens.get(request.secret)
        if not rest.may(token, repository, "write" if pushing else "read"):
            raise Answer(403 if token else 401, "Forbidden", {"WWW-Authenticate": 'Basic realm="GitHub"'})
        variables = {
            "GIT_PROJECT_ROOT": str(self.folder),
            "GIT_HTTP_EXPORT_ALL": "1",
            "GIT_PROTOCOL": request.headers.get("git-protocol", ""),
            "PATH_INFO": f"/{repository.folder.name}/{action}",
            "QUERY_STRING": urlencode(request.query),
            "REQUEST_METHOD": request.verb,
            "REMOTE_USER": "someone",
            "CONTENT_TYPE": request.headers.get("content-type", ""),
            "HTTP_CONTENT_ENCODING": request.headers.get("content-encoding", ""),
        }
        done = subprocess.run(
            ["git", "http-backend"], input=request.body, capture_output=True, env=GIT_ENVIRONMENT | variables
        )
        head, _, body = done.stdout.partition(b"\r\n\r\n")
        request.reply_headers |= dict(line.split(": ", 1) for line in head.decode().splitlines())
        return int(request.reply_headers.pop("Status", "200")[:3]), body


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        address, headers = urlsplit(self.path), {name.lower(): value for name, value in self.headers.items()}
        request = Request(self.command, address.path, dict(parse_qsl(address.query)), headers, self._body())
        try:
            status, body = self.server.github.serve(request)
        except Exception:
            self.server.github.faults.append(traceback.format_exc())
            status, body = 500, b""
        request.status = status
        self.send_response(status)
        for name, value in (request.reply_headers | {"Content-Length": len(body)}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    do_POST = do_PATCH = do_GET

    def handle(self):
        with suppress(ConnectionError):
            super().handle()

    def _body(self):
        if self.headers.get("Transfer-Encoding") != "chunked":
            return self.rfile.read(int(self.headers.get("Content-Length", 0)))
        chunks = []
        while not chunks or chunks[-1]:
            chunks.append(self.rfile.read(int(self.rfile.readline(), 16) + 2)[:-2])
        return b"".join(chunks)

    def log_message(self, *_):
        pass
