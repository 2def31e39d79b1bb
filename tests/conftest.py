import os
import shutil

import pytest
from filelock import FileLock

from studies import ROOT, Study, make_traces

# The tests start hundreds of processes, which should not each compile the package.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)


@pytest.fixture(scope="session")
def shared():
    """The reference data beside the checkout. It is other people's, so it may be absent."""
    folder = ROOT.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the reference data (../shared/data) is absent")
    return folder


@pytest.fixture(scope="session")
def fitted(tmp_path_factory):
    """A study that was run in process to its report. Tests must not change it."""
    return Study(tmp_path_factory.mktemp("fitted"), *make_traces(400)).steps("write_report")


@pytest.fixture(scope="session")
def reference(tmp_path_factory, worker_id):
    """A study that real Snakemake ran to its report, once for all workers. Copy it to change it."""
    base = tmp_path_factory.getbasetemp()
    folder = (base if worker_id == "master" else base.parent) / "reference"
    with FileLock(f"{folder}.lock"):
        if not (folder / "output.txt").exists():
            output = Study(folder, *make_traces()).run().output
            (folder / "output.txt").write_text(output)
        return Study(folder)


@pytest.fixture
def finished(reference, tmp_path):
    """A copy of `reference`, with its ledger and `.snakemake`."""
    return Study(shutil.copytree(reference.folder, tmp_path / "a study"))
