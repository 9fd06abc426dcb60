import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, database=None, deadline=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def outside_data():
    """The folder of public data sets, which aren't part of the project."""
    default = Path(__file__).parents[2] / "shared" / "data"
    folder = Path(os.environ.get("KNOCKWISE_DATA", default))
    if not folder.is_dir():
        pytest.skip("the public data sets are absent; KNOCKWISE_DATA names their folder")
    return folder


@pytest.fixture
def any_covariance(monkeypatch):
    """Lets a wrong covariance through, to show that a test would catch invalid knockoffs."""
    monkeypatch.setattr("knockwise._data.covariance.mismatch", lambda *_: None)
