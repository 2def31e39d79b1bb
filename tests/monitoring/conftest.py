import pytest

from reviewing import fit


@pytest.fixture(scope="session")
def frozen(tmp_path_factory):
    return fit(tmp_path_factory.mktemp("frozen"), max_risk=0.15)


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
