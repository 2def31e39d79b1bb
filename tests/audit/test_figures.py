"""Any figure of a JSON or CSV artifact that is edited, with the records brought into line, is
caught. Prose may be reworded."""

import copy
import csv
import json
import random
import shutil

import pytest

from forgery import at_fault, forge_records
from studies import Study, make_traces
from tactgate.audit import replay
from tactgate.audit.compare import PROSE
from tactgate.base import layout
from tactgate.base.output import write_csv
from tactgate.pipeline.steps import STEPS, ordered_records, producer
from tactgate.provenance.job_records import rule_of


@pytest.fixture(scope="module")
def everything(tmp_path_factory):
    """A study that takes every step, whose score is both post hoc and revised."""
    traces, gold = make_traces(300, kappa=0.2)
    traces["model"] = traces.sample_index.mod(2).map({0: "even", 1: "odd"})
    study = Study(tmp_path_factory.mktemp("everything"), traces, gold, shards=2).steps()
    gold.loc[gold.item_id.isin(study.table(layout.DECISIONS).item_id[:3]), "gold"] = "1"
    settings = {"vote": {"method": "semi"}, "gate": {"max_risk": 0.4}, "stopping": {"keep": 0.9}}
    study = Study(study.folder, None, gold, **settings).steps()
    ran = set(map(rule_of, ordered_records(study.results)[0]))
    assert ran == {name for name, step in STEPS.items() if step.stage}
    assert "revision" in study.json(layout.METRICS)
    assert at_fault(study.results) == set()
    return study


def load(path):
    if path.suffix == ".json":
        return json.loads(path.read_text())
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def store(path, value):
    if path.suffix == ".json":
        path.write_text(json.dumps(value))
    else:
        write_csv(path, list(value[0]), value)


def leaves(value, path=()):
    if isinstance(value, dict | list):
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from leaves(inner, (*path, key))
    else:
        yield path, value


def is_prose(path, value):
    return isinstance(value, str) and [key for key in path if isinstance(key, str)][-1] in PROSE


def edit(document, path):
    for key in path[:-1]:
        document = document[key]
    match value := document[path[-1]]:
        case bool() | None:
            document[path[-1]] = not value
        case int():
            document[path[-1]] += 1
        case float():
            document[path[-1]] += 1e-4 * max(1, abs(value))
        case str():
            document[path[-1]] = f"1{value}"


def documents(results):
    names = (name for name in layout.files_in(results) if producer(name))
    return {name: load(results / name) for name in names if name.endswith((".json", ".csv"))}


def replay_once(monkeypatch, only, folder):
    """Replay only the job that wrote the file, whose inputs no edit of it changes, and only once.
    That leaves the audit fewer ways to notice, and makes thousands of audits affordable."""
    real, written = replay.program, set()

    def program(rule):
        def main(job):
            if job.name == only and not written:
                job.run(real(rule))
                written.update(job.written)
                shutil.copytree(job.stage, folder)
            elif job.name == only:
                job.written.update(written)
                shutil.copytree(folder, job.stage)

        return main

    check = STEPS[rule_of(only)].check or "answers"  # which also counts what was gathered
    monkeypatch.setattr(replay, "CHECKS", {check: replay.CHECKS[check]})
    monkeypatch.setattr(replay, "program", program)


@pytest.mark.parametrize("most", [3, pytest.param(None, marks=pytest.mark.long)])
def test_a_resealed_edit_of_any_figure_is_caught(everything, tmp_path, monkeypatch, most):
    results, missed = shutil.copytree(everything.results, tmp_path / "results"), []
    found, records = documents(results), ordered_records(results)[0]
    assert len(found) >= 20
    for name, document in found.items():
        original = (results / name).read_bytes()
        figures = [path for path, value in leaves(document) if not is_prose(path, value)]
        random.Random(name).shuffle(figures)
        figures.sort(key=lambda path: path != ("reader_version",))  # which has a rule of its own
        naming = {job: r for job, r in records.items() if name in r["inputs"] | r["outputs"]}
        with monkeypatch.context() as patch:
            replay_once(patch, producer(name), tmp_path / name)
            for path in figures[:most]:
                edit(edited := copy.deepcopy(document), path)
                store(results / name, edited)
                forge_records(results, naming)
                missed += [] if name in at_fault(results) else [(name, path)]
            # The edits were caught for what they say, and not for a badly forged record.
            (results / name).write_bytes(original)
            forge_records(results, naming)
            assert at_fault(results) == set(), name
    assert missed == []


def test_prose_may_be_reworded(everything, tmp_path):
    results, reworded = shutil.copytree(everything.results, tmp_path / "results"), set()
    for name, document in documents(results).items():
        prose = [path for path, value in leaves(document) if is_prose(path, value)]
        if prose and name != layout.POLICY:
            for path in prose:
                edit(document, path)
            store(results / name, document)
            reworded.add(name)
    forge_records(results)
    assert {layout.GATE, layout.GATE_CANDIDATES, layout.VOTE, layout.METRICS} <= reworded
    assert at_fault(results) == set()
