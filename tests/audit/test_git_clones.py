"""Git's conversion of line ends, as on Windows, must not fail an audit."""

import shutil
import subprocess

import pytest

from studies import ROOT, Study, make_traces
from tactgate.audit.procedure import audit
from tactgate.audit.recompute import check_sources
from tactgate.cli.main import main
from tactgate.provenance.job_records import read_records

pytestmark = pytest.mark.skipif(not shutil.which("git"), reason="git is not installed")


def cloned(folder):
    """Commit a folder, and clone it, with core.autocrlf=true."""
    git = ["git", "-c", "core.autocrlf=true", "-c", "user.name=t", "-c", "user.email=t@t.invalid"]
    clone = folder.with_name("clone")
    for words in (["init"], ["add", "."], ["commit", "-m", "All"], ["clone", ".", clone]):
        subprocess.run([*git, *words], cwd=folder, check=True, capture_output=True)
    return clone


def test_a_study_in_git_passes_the_audit(finished):
    clone = cloned(finished.folder)
    assert b"\r\n" in (clone / "results.ledger").read_bytes()
    assert main(["audit", str(clone / "results")]) == 0
    assert {check.status for check in audit(clone / "results") if check.name == "ledger"} == {"ok"}


@pytest.mark.parametrize(("before", "after"), [("\n", "\r\n"), ("\r\n", "\n")])
def test_a_raw_input_may_have_other_line_ends_but_no_other_change(tmp_path, before, after):
    traces, path = make_traces(60)[0], tmp_path / "traces.csv"
    traces.to_csv(path, index=False, lineterminator=before)
    study = Study(tmp_path, trajectories=path.name).steps("gather_items")
    records = read_records(study.results)[0]
    traces.to_csv(path, index=False, lineterminator=after)
    assert not check_sources(records, tmp_path).faults
    traces[1:].to_csv(path, index=False, lineterminator=after)
    assert check_sources(records, tmp_path).faults


def test_the_projects_own_files_are_not_converted(tmp_path):
    names = [".gitattributes", ".ci/run", "Snakefile", "data/gate48/gold.csv"]
    for name in names:
        (tmp_path / "project" / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(ROOT / name, tmp_path / "project" / name)
    clone = cloned(tmp_path / "project")
    assert all((clone / name).read_bytes() == (ROOT / name).read_bytes() for name in names)
