"""How the apps above this one hear of engrams. A `domain` is its DomainFacts."""

from django.dispatch import Signal

# After a sync or a write, once the engrams of every domain in it are indexed:
# `domain`, `paths` (changed, relative to the root; None for everything) and `wipe`. Never sent for a folder
# that is unavailable.
domain_synced = Signal()

# Under the write lock, once the rows of a domain's engrams have changed, as its folder goes or comes back,
# and before a full sync: `domain_id`, and the `permalinks` that they had or have now (None for all).
index_changed = Signal()

# Under the write lock, with file and index already moved: `caller`, `old_domain`, `old_permalink`,
# `new_domain`, `new_permalink`, and `checksums`. That maps (domain id, permalink) to (old, new) checksum
# for each engram in which the move changed nothing but links or the permalink, the moved one included.
engram_moved = Signal()

# Under the write lock, with the manifest already written: `caller`, `domain`.
reflection_switched_on = Signal()
