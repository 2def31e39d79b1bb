"""Rerun a study from its raw inputs in a scratch folder, and compare the artifacts."""

import json
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from tactgate.audit.check import Check
from tactgate.audit.compare import same_artifact
from tactgate.audit.files import Records
from tactgate.base import layout
from tactgate.base.errors import ERROR_PREFIX
from tactgate.base.installation import snakemake_command
from tactgate.config import schema
from tactgate.pipeline.recorded import changed_since
from tactgate.pipeline.steps import producer
from tactgate.provenance.digests import is_same_input
from tactgate.provenance.job_records import FORMAT

# These depend on the study's ledger, or on the bytes that one library version writes.
IGNORED_FIELDS = ("status", "decisions_sha256", "tries", "revision")
IGNORED_FILES = (
    layout.DECISIONS_HASH,
    layout.TRIES,
    layout.PRIOR_READS,
    layout.REPORT,
    layout.DEV_REPORT,
)


def _config(records: Records, workdir: Path) -> dict[str, Any]:
    def sources(job: str) -> list[str] | None:
        names = records.get(job, {}).get("sources", {})
        return [str((workdir / name).absolute()) for name in names] or None

    known = schema()["properties"].keys() - {"ledger"}
    config = {k: v for r in records.values() for k, v in r["settings"].items() if k in known}
    config["trajectories"] = sources("gather_items")
    config["gold"] = {"dev": sources("open_dev_gold"), "holdout": sources("reveal_gold")}
    if config.get("policy") and (files := sources("freeze_policy")):
        config["policy"] = config["policy"] | {"path": files[0]}
    return config


def check_sources(records: Records, workdir: Path) -> Check:
    sources = {name: d for record in records.values() for name, d in record["sources"].items()}
    check = Check("raw inputs", f"{len(sources)} file(s) match their recorded SHA-256")
    for name, recorded in sources.items():
        path = workdir / name
        cause = "has changed" if path.is_file() else "is missing (--workdir says where to look)"
        check.require(is_same_input(path, recorded), path, cause)
    return check


def recompute(results: Path, records: Records, workdir: Path) -> Check:
    if not all(r["format"] == FORMAT and not changed_since(r) for r in records.values()):
        return Check("recompute", "only the release that wrote these can rerun them", skipped=True)
    names = [name for record in records.values() for name in record["outputs"]]
    names = [name for name in names if name not in IGNORED_FILES and producer(name)]
    check = Check(
        "recompute", f"a fresh run from the raw inputs gives the same {len(names)} artifacts"
    )
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        (scratch / "config.json").write_text(json.dumps(_config(records, workdir)))
        command = snakemake_command(scratch / "config.json", scratch, "--cores", "all")
        targets = [f"results/{name}" for name in names] + ["score"] * (layout.METRICS in names)
        run = subprocess.run(command + targets, capture_output=True, text=True, check=False)
        if run.returncode:
            lines = run.stderr.splitlines()
            errors = [line for line in lines if line.startswith(ERROR_PREFIX)] or lines
            check.require(False, results, f"cannot be rerun ({errors[-1]})")
            return check
        for name in names:
            same = same_artifact(results / name, scratch / "results" / name, IGNORED_FIELDS)
            check.require(same, name, "differs from a fresh run's")
    return check
