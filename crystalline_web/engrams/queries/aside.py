"""A run is listed only its share of a queue. Runs belong to an app above this one, which is asked."""

from django.dispatch import Signal

from crystalline_web.access.caller import Caller

# With `caller`, which signed in with a run's credential. A receiver returns fingerprints of items.
aside_wanted = Signal()


def set_aside(caller: Caller) -> frozenset[str]:
    if not (caller.session and caller.session.credential):
        return frozenset()
    return frozenset(one for _, found in aside_wanted.send(Caller, caller=caller) for one in found or ())
