from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

# No deadline: an example may be the one that compiles a kernel.
settings.register_profile(
    "quick",
    max_examples=100,
    deadline=None,
    derandomize=True,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def data():
    """The real forums and tweets, which are not part of the repository."""
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the real data, ../shared/data, is absent")
    return folder
