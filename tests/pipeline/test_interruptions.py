"""Kills and simultaneous runs end with the clean run's artifacts and a valid ledger."""

import os
import random
import shutil
import signal
import subprocess
import sys
import time

import pytest

from studies import HOLDOUT_RULES, RULES, TACTGATE, Study, make_traces
from tactgate.audit.procedure import audit
from tactgate.base import layout
from tactgate.pipeline.runner.backup import Backup
from tactgate.provenance.digests import file_digest


def start(study):
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job would ignore it
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    return subprocess.Popen(
        [*TACTGATE, "run", "-c2"], cwd=study.folder, start_new_session=True, **quiet
    )


def kill_at(study, seed, rules=RULES[:-3]):
    """Kill the whole run a seeded delay after a seeded rule has started."""
    rng = random.Random(seed)
    log = study.results / layout.LOGS
    rule, delay, process = rng.choice(rules), rng.uniform(0, 0.2), start(study)
    while process.poll() is None and not any(log.glob(f"{rule}*.log")):
        time.sleep(0.01)
    time.sleep(delay)
    if process.poll() is None:
        os.killpg(process.pid, signal.SIGKILL)
    return process.wait()


def contents(folder):
    return {name: file_digest(folder / name) for name in layout.files_in(folder)}


def assert_clean(study, reference):
    assert study.digests() == reference.digests()
    (entry,) = (study.results / layout.HISTORY).iterdir()
    assert contents(entry) == reference.digests()
    assert {check.status for check in audit(study.results)} == {"ok"}


def test_several_kills_in_one_run(reference, tmp_path):
    study = Study(tmp_path, *make_traces())
    for rule in ("prepare_samples", "freeze_policy"):
        assert kill_at(study, 0, [rule]) == -signal.SIGKILL
    study.run()
    assert_clean(study, reference)


@pytest.mark.long
@pytest.mark.parametrize("seed", range(20))
def test_a_kill_at_a_seeded_moment(reference, tmp_path, seed):
    study = Study(tmp_path, *make_traces())
    assert kill_at(study, seed) == -signal.SIGKILL
    study.run()
    assert_clean(study, reference)


@pytest.mark.long
@pytest.mark.parametrize("seed", range(8))
def test_a_kill_after_a_change_of_settings_loses_no_policy(finished, reference, seed):
    for log in (finished.results / layout.LOGS).glob("*.log"):
        log.unlink()
    finished.configure(gate={"min_error_capture": 0.6})
    kill_at(finished, seed, ["freeze_policy", *HOLDOUT_RULES, "write_report"])
    finished.run()
    kept = list(map(contents, (finished.results / layout.HISTORY).iterdir()))
    assert sorted(kept, key=reference.digests().__eq__) == [finished.digests(), reference.digests()]


def keep_until_killed(results, moves):
    """In a process of its own, which ends before a given move of a file, with no cleaning up."""
    if child := os.fork():
        return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    left, status = iter(range(moves)), 2

    def count(event, _):
        if event in ("os.rename", "shutil.copyfile") and next(left, None) is None:
            os._exit(1)

    try:
        sys.addaudithook(count)
        Backup(results, file_digest).back_up()
        status = 0
    finally:
        os._exit(status)


def test_a_kill_while_an_entry_of_the_history_grows(tmp_path):
    study = Study(tmp_path / "study", *make_traces(60)).steps("freeze_policy")
    assert keep_until_killed(study.results, 1000) == 0
    frozen, whole = study.digests(), study.steps(since="decide_holdout").digests()
    for moves in (0, len(whole) // 2, len(whole), len(whole) + 1):
        results = shutil.copytree(study.results, tmp_path / str(moves))
        assert keep_until_killed(results, moves) == 1
        assert list(map(contents, (results / layout.HISTORY).iterdir())) in ([frozen], [])
        assert keep_until_killed(results, 1000) == 0
        assert list(map(contents, (results / layout.HISTORY).iterdir())) == [whole]


@pytest.mark.long
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_to_the_command_alone_ends_the_run(reference, tmp_path, number):
    process = start(study := Study(tmp_path, *make_traces()))
    while not (study.results / layout.LOGS / "choose_kind.log").exists():
        time.sleep(0.01)
    process.send_signal(number)
    assert process.wait() != 0
    assert not (study.results / layout.METRICS).exists()
    study.run()
    assert_clean(study, reference)


@pytest.mark.long
def test_two_runs_at_once(reference, tmp_path):
    study = Study(tmp_path, *make_traces())
    runs = [start(study), start(study)]
    assert [run.wait() for run in runs] == [0, 0]
    assert study.digests() == reference.digests()
    assert len(study.ledger()) == len(reference.ledger())
