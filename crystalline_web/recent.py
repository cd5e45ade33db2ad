"""An `lru_cache` for work whose key is not its arguments."""

from collections.abc import Callable, Hashable
from functools import lru_cache


class Recent[Value]:
    def __init__(self, size: int) -> None:
        self._holder: Callable[[Hashable], list[Value]] = lru_cache(size)(lambda _: [])

    def get(self, key: Hashable, make: Callable[[], Value]) -> Value:
        """`key` is all that the value rests on."""
        if not (held := self._holder(key)):
            held.append(make())
        return held[0]

    def put(self, key: Hashable, value: Value) -> None:
        self.get(key, lambda: value)

    def __contains__(self, key: Hashable) -> bool:
        return bool(self._holder(key))
