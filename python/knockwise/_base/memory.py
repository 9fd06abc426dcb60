"""Refusing a job that the machine can't hold."""

from pathlib import Path

#: A container's limit, in versions 2 and 1 of Linux's control groups.
_CGROUP_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def require_memory(needed: float, job: str) -> None:
    """Refuses a job that would need more bytes than this process can have."""
    if needed > 1e8 and needed > (present := _memory()):
        raise MemoryError(
            f"{job} would need about {needed / 1e9:,.1f} GB of memory, "
            f"and this machine allows {present / 1e9:,.1f} GB"
        )


def _memory() -> int:
    """The machine's, or less in a container or under `ulimit -v`."""
    import psutil

    texts = (path.read_text().strip() for path in map(Path, _CGROUP_LIMITS) if path.is_file())
    limits = [psutil.virtual_memory().total, *(int(text) for text in texts if text.isdecimal())]
    if hasattr(psutil, "RLIMIT_AS"):
        process = psutil.Process()
        if (cap := process.rlimit(psutil.RLIMIT_AS)[0]) != psutil.RLIM_INFINITY:
            limits.append(max(cap - process.memory_info().vms, 0))
    return int(min(limits))
