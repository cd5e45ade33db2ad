from datetime import timedelta

import pytest
from django.contrib.sessions.models import Session
from django.utils import timezone

from crystalline_web.accounts.models import Account

ENDINGS = {
    "a new password": lambda: Account.objects.filter(username="member").update(password="another"),
    "a disabled account": lambda: Account.objects.filter(username="member").update(is_active=False),
    "a deleted session": lambda: Session.objects.all().delete(),
    "an expired session": lambda: Session.objects.update(expire_date=timezone.now() - timedelta(seconds=1)),
}


def signed_in(client):
    return b"Sign out" in client.get("/nowhere").content


def test_a_known_browser_costs_the_session_and_the_epoch(club, django_assert_num_queries):
    client = club.client("member")
    assert signed_in(client)
    with django_assert_num_queries(2):
        assert signed_in(client)


@pytest.mark.parametrize("end", ENDINGS.values(), ids=ENDINGS)
def test_it_is_a_stranger_from_the_next_request_after(end, club):
    client = club.client("member")
    assert signed_in(client) and signed_in(client)
    end()
    assert not signed_in(client)
