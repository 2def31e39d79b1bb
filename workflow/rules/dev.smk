# Reads:  prepared/dev/ and the user's dev gold
# Writes: dev/, from per-item discrimination to the selected gate


rule take_dev_gold:
    """Grade the dev items. This and reveal_gold are the only rules that open a gold file."""
    input:
        samples=study.read(layout.SAMPLES, split="dev"),
        gold=study.read_source("gold", "dev"),
    output:
        summary=study.write(layout.DEV_GOLD),
        grades=study.write_shards(layout.GRADES, "dev"),
        record=study.record("take_dev_gold"),
    log:
        study.log("take_dev_gold"),
    benchmark:
        study.benchmark("take_dev_gold")
    threads: 2
    resources:
        mem_mb=1500,
    params:
        command=study.command("take_dev_gold"),
        spec=study.spec("take_dev_gold", "columns", "answers", "shards", "ledger", gold="dev"),
    shell:
        RUN


rule discriminate_items:
    """Measure within each item how confidence ranks right answers against wrong ones."""
    input:
        samples=study.read(layout.SAMPLES, split="dev"),
        grades=study.read(layout.GRADES, split="dev"),
    output:
        table=study.write(layout.SHARD_DISCRIMINATION),
        record=study.record("discriminate_items"),
    log:
        study.log("discriminate_items"),
    benchmark:
        study.benchmark("discriminate_items")
    threads: 1
    resources:
        mem_mb=600,
    params:
        command=study.command("discriminate_items"),
        spec=study.spec("discriminate_items"),
    shell:
        RUN


rule pool_discrimination:
    """Pool Somers' D over the items, with its standard errors."""
    input:
        shards=study.read(layout.SHARD_DISCRIMINATION),
    output:
        table=study.write(layout.DISCRIMINATION),
        pooled=study.write(layout.POOLED),
        record=study.record("pool_discrimination"),
    log:
        study.log("pool_discrimination"),
    benchmark:
        study.benchmark("pool_discrimination")
    threads: 1
    resources:
        mem_mb=2000,
    params:
        command=study.command("pool_discrimination"),
        spec=study.spec("pool_discrimination", "shards"),
    shell:
        RUN


rule derive_gamma:
    """Derive the TACT vote exponent from pooled D."""
    input:
        pooled=study.read(layout.POOLED),
    output:
        gamma=study.write(layout.GAMMA),
        record=study.record("derive_gamma"),
    log:
        study.log("derive_gamma"),
    benchmark:
        study.benchmark("derive_gamma")
    threads: 1
    resources:
        mem_mb=200,
    params:
        command=study.command("derive_gamma"),
        spec=study.spec("derive_gamma"),
    shell:
        RUN


rule draw_fit_sample:
    """Draw the dev items that votes and gates are fitted on."""
    input:
        samples=study.read(layout.SAMPLES, split="dev"),
        grades=study.read(layout.GRADES, split="dev"),
    output:
        summary=study.write(layout.FIT_SUMMARY),
        sample=study.write(layout.FIT_SAMPLE),
        grades=study.write(layout.FIT_GRADES),
        record=study.record("draw_fit_sample"),
    log:
        study.log("draw_fit_sample"),
    benchmark:
        study.benchmark("draw_fit_sample")
    threads: 1
    resources:
        mem_mb=1500,
    params:
        command=study.command("draw_fit_sample"),
        spec=study.spec("draw_fit_sample", "split", "fit", "shards"),
    shell:
        RUN


rule estimate_label_free:
    """Estimate the exponent without gold. It runs only for a label-free vote."""
    input:
        trajectories=study.read_source("trajectories"),
        samples=study.read(layout.SAMPLES, split="dev"),
        sample=study.read(layout.FIT_SAMPLE, layout.FIT_GRADES),
    output:
        estimate=study.write(layout.LABEL_FREE),
        record=study.record("estimate_label_free"),
    log:
        study.log("estimate_label_free"),
    benchmark:
        study.benchmark("estimate_label_free")
    threads: 1
    resources:
        mem_mb=2500,
    params:
        command=study.command("estimate_label_free"),
        spec=study.spec(
            "estimate_label_free",
            "trajectories",
            "columns",
            "answers",
            "split",
            "fit",
            "shards",
            "vote",
            "certify",
        ),
    shell:
        RUN


rule fit_vote:
    """Fit the votes, compare them by cross-fitting, and choose one."""
    input:
        sample=study.read(layout.FIT_SAMPLE, layout.FIT_GRADES),
        gamma=study.read(layout.GAMMA),
        label_free=study.read(layout.LABEL_FREE) if study.label_free else [],
    output:
        vote=study.write(layout.VOTE),
        record=study.record("fit_vote"),
    log:
        study.log("fit_vote"),
    benchmark:
        study.benchmark("fit_vote")
    threads: 1
    resources:
        mem_mb=600,
    params:
        command=study.command("fit_vote"),
        spec=study.spec("fit_vote", "split", "vote", "certify", "label_free"),
    shell:
        RUN


rule select_gate:
    """Score the candidate gates and the risk-coverage grid, and select by the fixed rule."""
    input:
        sample=study.read(layout.FIT_SAMPLE, layout.FIT_GRADES),
        vote=study.read(layout.VOTE),
    output:
        gate=study.write(layout.GATE),
        per_item=study.write(layout.GATE_ITEMS),
        candidates=report(study.write(layout.GATE_CANDIDATES), category="Development"),
        grid=report(study.write(layout.RISK_COVERAGE), category="Development"),
        record=study.record("select_gate"),
    log:
        study.log("select_gate"),
    benchmark:
        study.benchmark("select_gate")
    threads: 1
    resources:
        mem_mb=600,
    params:
        command=study.command("select_gate"),
        spec=study.spec("select_gate", "split", "gate"),
    shell:
        RUN


rule vary_samples:
    """Refit with fewer samples an item, to show how few would do."""
    input:
        sample=study.read(layout.FIT_SAMPLE, layout.FIT_GRADES),
        vote=study.read(layout.VOTE),
    output:
        curve=study.write(layout.SAMPLE_BUDGET),
        record=study.record("vary_samples"),
    log:
        study.log("vary_samples"),
    benchmark:
        study.benchmark("vary_samples")
    threads: 1
    resources:
        mem_mb=400,
    params:
        command=study.command("vary_samples"),
        spec=study.spec("vary_samples", "split", "gate"),
    shell:
        RUN
