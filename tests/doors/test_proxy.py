"""`serve` behind the reverse proxy of docs/deployment.md, whose headers the test sends on loopback."""

import os
import re

from tests.club import PASSWORD

HOST = "kb.example.org"
PROXIED = {"Host": HOST, "X-Forwarded-Proto": "https", "X-Forwarded-For": "192.0.2.1"}


def submit(server, path, fields, **headers):
    form = server.http.get(path, headers=PROXIED)
    token = re.search(r'name="csrfmiddlewaretoken" value="(\w+)"', form.text)[1]
    cookies = "; ".join(one.partition(";")[0] for one in form.headers.get_list("set-cookie"))
    sent = PROXIED | {"Origin": f"https://{HOST}", "Cookie": cookies} | headers
    answer = server.http.post(path, data=fields | {"csrfmiddlewaretoken": token}, headers=sent)
    server.http.cookies.clear()
    return answer


def test_an_https_address_gives_secure_sessions_and_each_client_its_own_tries(serve):
    server = serve(env=os.environ | {"CRYSTALLINE_SERVICE_PUBLIC_URL": f"https://{HOST}"})
    setup = "/setup" + server.announced["setup"].partition("/setup")[2]
    made = submit(server, setup, {"name": "admin", "password": PASSWORD, "again": PASSWORD})
    assert made.status_code == 302
    assert "max-age=31536000" in made.headers["Strict-Transport-Security"]
    [session] = [one for one in made.headers.get_list("set-cookie") if one.startswith("fluid_session=")]
    assert "; Secure" in session and "; HttpOnly" in session

    wrong, right = ({"username": "admin", "password": word} for word in ("wrong", PASSWORD))
    assert any(submit(server, "/login", wrong).status_code == 429 for _ in range(12))
    assert submit(server, "/login", right).status_code == 429
    assert submit(server, "/login", right, **{"X-Forwarded-For": "192.0.2.2"}).status_code == 302
