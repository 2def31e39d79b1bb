# Reads:  nothing; the items are simulated
# Writes: sweep/

from tactgate.sweep import PARTS


rule simulate_cells:
    """Run every estimator and baseline on some of the simulated cells."""
    output:
        rows=study.write(layout.SWEEP_PART),
        record=study.record("simulate_cells"),
    log:
        study.log("simulate_cells"),
    benchmark:
        study.benchmark("simulate_cells")
    threads: 1
    resources:
        mem_mb=500,
    params:
        command=study.command("simulate_cells"),
        spec=study.spec("simulate_cells"),
    shell:
        RUN


rule summarise_sweep:
    """Write the tables, beside the published ones, and the figure."""
    input:
        parts=study.read(layout.SWEEP_PART, shards=PARTS),
    output:
        accuracy=study.write(layout.SWEEP_ACCURACY),
        tables=study.write(layout.SWEEP_TABLES),
        figure=report(study.write(layout.SWEEP_FIGURE), category="Sweep"),
        record=study.record("summarise_sweep"),
    log:
        study.log("summarise_sweep"),
    benchmark:
        study.benchmark("summarise_sweep")
    threads: 1
    resources:
        mem_mb=500,
    params:
        command=study.command("summarise_sweep"),
        spec=study.spec("summarise_sweep"),
    shell:
        RUN
