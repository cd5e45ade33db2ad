"""How the apps above this one hear of pages. What these carry is whole: project it before you show it."""

from django.dispatch import Signal

# Under the write lock, after a page, its threads or its baseline changed in any way: `domain`, `page` (None
# when it is gone) and `before` (None when it is new), both Stored, and `caller` (None for a change on disk).
page_changed = Signal()

# Under the write lock, after a file in `assets/` or a yes changed: `domain`.
domain_changed = Signal()

# After each scan, outside the lock: `snapshot`.
scanned = Signal()
