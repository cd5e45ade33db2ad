"""Answers that come a page at a time."""

from crystalline_web.errors import Invalid

MOST = 100


def check_range(name: str, value: int, least: int, most: int) -> None:
    if not least <= value <= most:
        raise Invalid(f"{name} must be from {least} to {most:,}, not {value}")


def offset(page: int, limit: int, most: int = MOST) -> int:
    check_range("limit", limit, 1, most)
    check_range("page", page, 1, 1_000_000)
    return (page - 1) * limit


def paged(total: int, page: int, limit: int, count: int) -> dict[str, int]:
    return {"total": total, "page": page, "limit": limit, "count": count}
