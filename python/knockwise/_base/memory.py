"""Refusing a job that the machine can't hold."""

from pathlib import Path


def require_memory(needed: float, job: str) -> None:
    """Refuses a job that would need more bytes than the machine has."""
    if needed > 1e8 and needed > (present := _memory()):
        raise MemoryError(
            f"{job} would need about {needed / 1e9:,.1f} GB of memory, "
            f"and this machine has {present / 1e9:,.1f} GB"
        )


def _memory() -> int:
    """The machine's, or less in a container."""
    import psutil

    present, limit = int(psutil.virtual_memory().total), Path("/sys/fs/cgroup/memory.max")
    text = limit.read_text().strip() if limit.is_file() else ""
    return min(present, int(text)) if text.isdecimal() else present
