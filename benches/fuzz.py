"""Coverage-guided fuzzing of the parsers. Any fault but a ValueError stops it.

pip install atheris; python benches/fuzz.py READER [SECONDS]
"""

import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import atheris

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
with atheris.instrument_imports(include=["knockwise"], enable_loader_override=False):
    from readers import readers

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        path, read = readers(Path(folder))[sys.argv[1]]
        (corpus := Path(folder, "corpus")).mkdir()
        (corpus / "whole").write_bytes(path.read_bytes())

        def attempt(data: bytes) -> None:
            path.write_bytes(data)
            with suppress(ValueError):
                read()

        seconds = sys.argv[2] if len(sys.argv) > 2 else 60
        atheris.Setup(
            [sys.argv[0], str(corpus), f"-max_total_time={seconds}", "-timeout=20"], attempt
        )
        atheris.Fuzz()
