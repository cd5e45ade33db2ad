"""Delivery, the sweep of the Review, and email. A write only asks for the first."""

from crystalline_web.jobs.actions import enqueue, ensure, job
lazy from reflection.inbox import delivery, mailing, review

DELIVER, SWEEP, MAIL, FORGET = "inbox.deliver", "inbox.sweep", "inbox.mail", "inbox.forget"
# One run serves all the writes of a busy moment.
_DELIVER_SECONDS = 2
_SWEEP_SECONDS = 20


def deliver_soon(domain_id: int) -> None:
    enqueue(DELIVER, str(domain_id), delay=_DELIVER_SECONDS)


def sweep_soon(domain_id: str = "") -> None:
    enqueue(SWEEP, domain_id, delay=_SWEEP_SECONDS)


@job(DELIVER)
def deliver(domain_id: str) -> None:
    delivery.deliver(int(domain_id))
    sweep_soon(domain_id)


@job(SWEEP)
def sweep(domain_id: str) -> None:
    review.sweep(int(domain_id) if domain_id else None)


@job(MAIL, every=60)
def send(account: str) -> None:
    """Each person's message is a job of its own, so that one which fails holds up no other."""
    if account:
        mailing.send(int(account))
    else:
        for due in mailing.due():
            ensure(MAIL, str(due))


@job(FORGET, every=24 * 3600)
def forget(_key: str = "") -> None:
    delivery.forget_old()
