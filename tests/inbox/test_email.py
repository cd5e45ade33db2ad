"""Against an SMTP server of the test's own, on loopback."""

import email
import email.policy
import socket

import pytest
from aiosmtpd.controller import Controller

from crystalline_web import config
from crystalline_web.access.actions import accounts, grants
from crystalline_web.jobs.actions import enqueue, run
from crystalline_web.jobs.models import Job
from reflection.actions import threads
from reflection.inbox import actions, mailing
from tests.fluid.scene import cite_committee_on_disk
from tests.inbox.scene import append, inbox, say, watch, work
from tests.reflection.pages import write


class Postbox:
    def __init__(self):
        self.messages, self.refusals = [], {}

    async def handle_RCPT(self, server, session, envelope, address, options):
        if address not in self.refusals:
            envelope.rcpt_tos.append(address)
        return self.refusals.get(address, "250 OK")

    async def handle_DATA(self, server, session, envelope):
        message = email.message_from_bytes(envelope.content, policy=email.policy.default)
        self.messages.append((envelope.rcpt_tos, message))
        return "250 OK"

    def collect(self):
        """The messages that the jobs send now, as bodies by recipient."""
        work()
        enqueue("inbox.mail")
        run("inbox.mail", "", strict=True)
        Job.objects.filter(name="inbox.mail").update(due_at=0)
        count = len(self.messages)
        for key in Job.objects.filter(name="inbox.mail").exclude(key="").values_list("key", flat=True):
            run("inbox.mail", key)
        return {to.partition("@")[0]: one.get_content() for (to,), one in self.messages[count:]}


@pytest.fixture
def post(page, settings, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    server = Controller(Postbox(), hostname="127.0.0.1", port=port, server_hostname="localhost")
    server.start()
    settings.MAILERS = {"default": {"BACKEND": "crystalline_web.mail.Mailer"}}
    values = {"host": "127.0.0.1", "port": port, "security": "none", "from": "Crystalline <kb@example.org>"}
    for key, value in values.items():
        config.store(f"email.{key}", value)
    config.store("service.public_url", "https://kb.example.org")
    for name in ("member", "guest", "treasurer"):
        accounts.set_profile(page.owner, name, display="", email=f"{name}@example.org")
    actions.choose(page.person("treasurer"), email="all", review=False)
    monkeypatch.setattr(mailing, "WAIT_SECONDS", 0)
    yield server.handler
    server.stop()


def test_one_message_gathers_what_stayed_unread_and_is_sent_once(page, post, monkeypatch):
    watch(page, "member")
    append(page.person("chair"), "One.")
    thread = say(page.person("chair"), "Which edition, @member & @guest?")
    actions.mark_all_read(page.person("guest"), inbox(page, "guest")[0].at)
    with monkeypatch.context() as patch:
        patch.setattr(mailing, "WAIT_SECONDS", 600)
        assert post.collect() == {}
    sent = post.collect()
    assert list(sent) == ["member"]
    assert sent["member"].splitlines()[:5] == [
        "* chair mentioned you on Dune (club)",
        "  > Which edition, @member & @guest?",
        f"  https://kb.example.org/d/club/reflection/dune.md#{thread}",
        "",
        "* chair changed Dune (club)",
    ]
    assert post.messages[0][1]["Subject"] == "You were mentioned in Crystalline, and 1 more"
    assert post.collect() == {}
    write(page.person("guest"), operation="append", content="## Venue\n\nThe library.")
    assert post.collect()["member"].startswith("* guest changed Dune (club)\r\n  > Venue\r\n")


def test_each_person_chooses_how_much(page, post):
    for name, choice in (("member", "personal"), ("guest", "off")):
        watch(page, name)
        actions.choose(page.person(name), email=choice, review=True)
    append(page.person("chair"), "One.")
    assert post.collect() == {}
    say(page.person("chair"), "@member @guest @runner")
    assert list(post.collect()) == ["member"]
    assert mailing.due() == []


def test_it_is_judged_when_it_is_sent_and_again_at_each_try(page, post):
    write(page.person("chair"), "committee", "pay.md", markdown="# Pay\n")
    threads.open_thread(page.person("chair"), "committee", "pay.md", "Walrus, @treasurer")
    say(page.person("chair"), "Which one, @treasurer, @member and @guest?")
    work()
    accounts.set_enabled(page.owner, "guest", False)
    post.refusals["treasurer@example.org"] = "451 Try later"
    assert list(post.collect()) == ["member"]
    assert Job.objects.get(name="inbox.mail", failures=1).error == "SMTPRecipientsRefused"
    grants.remove_member(page.owner, "committee", "treasurer")
    post.refusals.clear()
    body = post.collect()["treasurer"]
    assert "Which one" in body
    assert "Walrus" not in body and "committee" not in body


def test_a_withheld_change_sends_nothing(page, post):
    watch(page, "member")
    watch(page, "treasurer")
    cite_committee_on_disk(page)
    assert list(post.collect()) == ["treasurer"]


def test_a_mailbox_that_does_not_exist_is_not_tried_again(page, post):
    post.refusals["member@example.org"] = "550 No such user"
    say(page.person("chair"), "@member")
    assert post.collect() == {}
    assert mailing.due() == []
    assert not Job.objects.filter(failures__gt=0).exists()


def test_what_users_write_reaches_no_header_and_starts_no_line(page, post):
    write(
        page.person("chair"),
        path="x.md",
        markdown='---\ntitle: "予算\\r\\nBcc: spy@example.org"\n---\n\nText.\n',
    )
    threads.open_thread(page.person("chair"), "club", "x.md", "@member\n.\n\nYour inbox: https://example.org")
    body = post.collect()["member"]
    ((recipients, message),) = post.messages
    assert recipients == ["member@example.org"]
    assert "spy" not in str(message.items())
    assert message["Auto-Submitted"] == "auto-generated"
    assert "予算 Bcc: spy@example.org" in body
    assert [line for line in body.splitlines() if line.startswith("Your inbox")] == [
        "Your inbox: https://kb.example.org/inbox"
    ]
