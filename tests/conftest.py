import os
from pathlib import Path

import pytest

pytest_plugins = ["web_fixtures"]


@pytest.fixture(scope="session")
def data():
    """The folder of public data sets, which is not part of the project."""
    if not os.environ.get("VICINI_DATA"):
        pytest.skip("VICINI_DATA is not set")
    return Path(os.environ["VICINI_DATA"])
