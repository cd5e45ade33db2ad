"""Sets of ids as PostgreSQL's index has them: for each block of ids, an integer with their bits."""

from collections.abc import Iterable, Iterator

# Part of the stored format. A wider block wastes more on rare words, a narrower one means more rows.
WIDTH = 4096
# In SQL, a bitmap's bytes without the four that say its length.
BYTES = "substr(bit_send({}), 5)"
# The subquery hides how many tokens there are. For hundreds, the planner would rather read the whole table.
LISTED = "token = ANY((SELECT %s::text[])::text[])"

type Bits = dict[int, int]


def both(one: Bits, other: Bits) -> Bits:
    return {block: common for block, bits in one.items() if (common := bits & other.get(block, 0))}


def union(sets: Iterable[Bits]) -> Bits:
    found: Bits = {}
    for one in sets:
        for block, bits in one.items():
            found[block] = found.get(block, 0) | bits
    return found


def newest_first(found: Bits) -> Iterator[int]:
    for block, bits in sorted(found.items(), reverse=True):
        while bits:
            place = bits.bit_length() - 1
            bits ^= 1 << place
            yield block * WIDTH + place
