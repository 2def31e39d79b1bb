# Reads:  dev/, or the frozen policy of another study that the config names
# Writes: frozen/


if study.fits:
    FREEZE_SETTINGS = ["answers", "split", "gate"]
    FREEZE_INPUTS = {
        "samples": study.read(layout.SAMPLES, split="dev"),
        "evidence": study.read(layout.DISCRIMINATION, layout.POOLED, layout.GAMMA),
        "fits": study.read(layout.FIT_SUMMARY, layout.VOTE, layout.GATE, layout.GATE_ITEMS),
    }
else:
    FREEZE_SETTINGS = ["policy"]
    FREEZE_INPUTS = {"samples": study.read(layout.SAMPLES, split="holdout")}


rule freeze_policy:
    """Write the policy as canonical JSON, hash it, and enter it in the ledger."""
    input:
        **FREEZE_INPUTS,
    output:
        policy=report(study.write(layout.POLICY), category="Policy"),
        sha256=study.write(layout.POLICY_HASH),
        dev_items=study.write(layout.DEV_ITEMS),
        record=study.record("freeze_policy"),
    log:
        study.log("freeze_policy"),
    benchmark:
        study.benchmark("freeze_policy")
    threads: 1
    resources:
        mem_mb=1500,
    params:
        command=study.command("freeze_policy"),
        spec=study.spec("freeze_policy", "shards", "ledger", *FREEZE_SETTINGS),
    shell:
        RUN
