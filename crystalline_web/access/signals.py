"""How the apps above this one hear of access."""

from django.dispatch import Signal

# Under the write lock, just before a change: `snapshot` is what is about to end.
access_changing = Signal()

# In the transaction of a change to who reads what.
access_changed = Signal()

# Outside any lock: the lists of `repos` are needed and stale. A receiver fetches them or gives up.
readers_wanted = Signal()

# After a domain is registered: `domain`, `caller`, `progress`. Receivers pull or index it, and return.
domain_added = Signal()

# In the transaction that ends a lease: `lease`, and `expired` when another runner took it over.
lease_ended = Signal()

# Before and after a change that is being tried out. Receivers return the `impact.Troubles` that stand
# under `snapshot` (too-wide sections, ended yeses, held pages) and that `asker` may know of.
troubles_wanted = Signal()

# For `status` and `domain add`: receivers return a `status.Report` on `domains`, for `caller`.
status_wanted = Signal()
