"""Sets of ids as short text: `-2,1:4000,4002`. Most readers stand in long unbroken runs."""

from functools import lru_cache
from itertools import groupby

from crystalline_web.access.facts import Readers


@lru_cache(maxsize=1024)
def spell(readers: Readers) -> str:
    runs = (
        [one for _, one in run] for _, run in groupby(enumerate(sorted(readers)), lambda at: at[1] - at[0])
    )
    return ",".join(f"{run[0]}:{run[-1]}" if run[1:] else str(run[0]) for run in runs)


@lru_cache(maxsize=1024)
def read(text: str) -> Readers:
    runs = (run.split(":") for run in text.split(",") if run)
    return frozenset(one for run in runs for one in range(int(run[0]), int(run[-1]) + 1))


@lru_cache(maxsize=1024)
def widened(text: str, more: Readers) -> str:
    return text if more <= read(text) else spell(read(text) | more)
