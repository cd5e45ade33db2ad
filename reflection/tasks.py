"""The scan: every five minutes, and at once after a change of access. Safety never waits for it."""

from crystalline_web.access import epoch
from crystalline_web.access import snapshot as snapshots
from crystalline_web.jobs.actions import job
from reflection import clearing, signals

SCAN = "reflection.scan"


@job(SCAN, every=300)
def scan(_key: str = "") -> None:
    with epoch.held() as stamp:
        clearing.record_all(snapshot := snapshots.current(stamp))
    signals.scanned.send(None, snapshot=snapshot)
