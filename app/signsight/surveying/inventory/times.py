"""Parse and format the ISO 8601 times of an inventory: when a view was taken or a sign reviewed."""

from datetime import UTC, datetime


def parse_time(text: str | None) -> datetime | None:
    """Parse a date and time. The result is None for other text, such as a time within a video."""
    try:
        # GDAL writes a date with slashes in a CSV file: 2026/07/01 12:00:00+00.
        return datetime.fromisoformat((text or "").replace("/", "-"))
    except ValueError:
        return None


def format_time(time: datetime) -> str:
    """Format a time as a survey writes it, such as 2026-07-01T12:00:00.000Z."""
    return time.isoformat(timespec="milliseconds").replace("+00:00", "Z")


def in_utc(time: datetime) -> datetime:
    """Convert a time to UTC. A time without an offset is taken to be in UTC already."""
    return time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)
