# Reads:  dev/, or the frozen policy of another study that the config names
# Writes: frozen/


step = study.step("freeze_policy")


rule freeze_policy:
    """Write the policy as canonical JSON, hash it, and enter it in the ledger."""
    input:
        roster=study.read(layout.ROSTER),
        evidence=study.read(
            layout.DISCRIMINATION, layout.POOLED, layout.GAMMA, layout.FIT_SUMMARY, when="fits"
        ),
        parts=study.read(layout.KIND, layout.VOTE, layout.GATE, layout.GATE_ITEMS, when="fits"),
        grading=study.read(layout.DEV_GOLD, when="fits"),
        models=study.read(layout.MODELS, when="fits"),
        stopping=study.read(layout.STOPPING, when="fits"),
    output:
        **step.outputs,
    log:
        step.log,
    threads: 1
    resources:
        mem_mb=1500,
    params:
        **step.params,
    shell:
        RUN
