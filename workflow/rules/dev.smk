# Reads:  prepared/dev/ and dev's gold
# Writes: dev/, from per-item discrimination to the selected gate


step = study.step("take_dev_gold")


rule take_dev_gold:
    """Grade the dev items."""
    input:
        samples=study.read(layout.SAMPLES, split="dev"),
        gold=study.read(layout.GOLD_ROWS, split="dev"),
        kind=study.read(layout.KIND),
    output:
        **step.outputs,
    log:
        step.log,
    threads: 2
    resources:
        mem_mb=1500,
    params:
        **step.params,
    shell:
        RUN


step = study.step("discriminate_items")


rule discriminate_items:
    """Measure within each item how confidence ranks right answers against wrong ones."""
    input:
        samples=study.read(layout.SAMPLES, split="dev"),
        grades=study.read(layout.GRADES, split="dev"),
    output:
        **step.outputs,
    log:
        step.log,
    threads: 1
    resources:
        mem_mb=600,
    params:
        **step.params,
    shell:
        RUN


step = study.step("pool_discrimination")


rule pool_discrimination:
    """Pool Somers' D over the items, with its standard errors."""
    input:
        shards=study.read(layout.SHARD_DISCRIMINATION),
    output:
        **step.outputs,
    log:
        step.log,
    threads: 1
    resources:
        mem_mb=2000,
    params:
        **step.params,
    shell:
        RUN


step = study.step("derive_gamma")


rule derive_gamma:
    """Derive the TACT vote exponent from pooled D."""
    input:
        pooled=study.read(layout.POOLED),
    output:
        **step.outputs,
    log:
        step.log,
    threads: 1
    resources:
        mem_mb=200,
    params:
        **step.params,
    shell:
        RUN


step = study.step("draw_fit_sample")


rule draw_fit_sample:
    """Draw the dev items that votes and gates are fitted on."""
    input:
        samples=study.read(layout.SAMPLES, split="dev"),
        grades=study.read(layout.GRADES, split="dev"),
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


step = study.step("find_duplicates")


rule find_duplicates:
    """Find the duplicate texts among some dev items. It runs only for a label-free vote."""
    input:
        trajectories=study.read_source("trajectories"),
        samples=study.read(layout.SAMPLES, split="dev"),
        sample=study.read(layout.FIT_SAMPLE, layout.FIT_GRADES),
        gathered=study.read(layout.ROSTER, layout.KIND),
    output:
        **step.outputs,
    log:
        step.log,
    threads: 1
    resources:
        mem_mb=2500,
    params:
        **step.params,
    shell:
        RUN


step = study.step("estimate_label_free")


rule estimate_label_free:
    """Estimate the exponent without gold. It runs only for a label-free vote."""
    input:
        consensus=study.read(layout.CONSENSUS_SAMPLE, layout.DUPLICATES),
        sample=study.read(layout.FIT_SAMPLE, layout.FIT_GRADES),
    output:
        **step.outputs,
    log:
        step.log,
    threads: 1
    resources:
        mem_mb=600,
    params:
        **step.params,
    shell:
        RUN


step = study.step("fit_vote")


rule fit_vote:
    """Fit the votes, compare them by cross-fitting, and choose one."""
    input:
        sample=study.read(layout.FIT_SAMPLE, layout.FIT_GRADES),
        kind=study.read(layout.KIND),
        gamma=study.read(layout.GAMMA),
        label_free=study.read(layout.LABEL_FREE, when="label_free"),
    output:
        **step.outputs,
    log:
        step.log,
    threads: 1
    resources:
        mem_mb=600,
    params:
        **step.params,
    shell:
        RUN


step = study.step("fit_models")


rule fit_models:
    """Of a pool, fit each model alone, to be decided and scored beside it."""
    input:
        sample=study.read(layout.FIT_SAMPLE, layout.FIT_GRADES),
        vote=study.read(layout.VOTE),
    output:
        **step.outputs,
    log:
        step.log,
    threads: 1
    resources:
        mem_mb=600,
    params:
        **step.params,
    shell:
        RUN


step = study.step("count_tries")


rule count_tries:
    """Count the requests for a certificate on these items. It runs only under max_risk."""
    input:
        sample=study.read(layout.FIT_SAMPLE, layout.FIT_GRADES),
        vote=study.read(layout.VOTE),
    output:
        **step.outputs,
    log:
        step.log,
    threads: 1
    resources:
        mem_mb=600,
    params:
        **step.params,
    shell:
        RUN


step = study.step("select_gate")


rule select_gate:
    """Score the candidate gates and the risk-coverage grid, and select by the fixed rule."""
    input:
        sample=study.read(layout.FIT_SAMPLE, layout.FIT_GRADES),
        parts=study.read(layout.KIND, layout.VOTE),
        tries=study.read(layout.TRIES, when="certify"),
    output:
        **step.outputs,
    log:
        step.log,
    threads: 1
    resources:
        mem_mb=600,
    params:
        **step.params,
    shell:
        RUN


step = study.step("fit_stopping")


rule fit_stopping:
    """Fit when to stop sampling, and tabulate what that saves."""
    input:
        sample=study.read(layout.FIT_SAMPLE, layout.FIT_GRADES),
        parts=study.read(layout.VOTE, layout.GATE),
    output:
        **step.outputs,
    log:
        step.log,
    threads: 1
    resources:
        mem_mb=600,
    params:
        **step.params,
    shell:
        RUN
