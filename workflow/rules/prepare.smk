# Reads:  the user's trajectories
# Writes: prepared/, with the items of each split in shards


rule prepare_samples:
    """Check the trajectories, match equal answers without gold, and split the items."""
    input:
        trajectories=study.read_source("trajectories"),
    output:
        summary=study.write(layout.SUMMARY),
        spellings=study.write(layout.SPELLINGS),
        dev=study.write_shards(layout.SAMPLES, "dev"),
        holdout=study.write_shards(layout.SAMPLES, "holdout"),
        record=study.record("prepare_samples"),
    log:
        study.log("prepare_samples"),
    benchmark:
        study.benchmark("prepare_samples")
    threads: 2
    resources:
        mem_mb=2500,
    params:
        command=study.command("prepare_samples"),
        spec=study.spec("prepare_samples", "trajectories", "columns", "answers", "split", "shards"),
    shell:
        RUN
