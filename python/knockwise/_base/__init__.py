"""Arguments, types, threads, seeds, progress, memory and small numerical tools."""
