# Reads:  prepared/holdout/, frozen/ and, once the decisions are sealed, the user's holdout gold
# Writes: holdout/


rule decide_holdout:
    """Decide a shard with the frozen policy and no gold."""
    input:
        policy=study.read(layout.POLICY, layout.POLICY_HASH),
        samples=study.read(layout.SAMPLES, split="holdout"),
    output:
        decisions=study.write(layout.SHARD_DECISIONS),
        record=study.record("decide_holdout"),
    log:
        study.log("decide_holdout"),
    benchmark:
        study.benchmark("decide_holdout")
    threads: 1
    resources:
        mem_mb=600,
    params:
        command=study.command("decide_holdout"),
        spec=study.spec("decide_holdout"),
    shell:
        RUN


rule seal_decisions:
    """Gather and hash the decisions, and enter them in the ledger."""
    input:
        policy=study.read(layout.POLICY, layout.POLICY_HASH),
        shards=study.read(layout.SHARD_DECISIONS),
        samples=study.read(layout.SAMPLES, split="holdout"),
    output:
        decisions=study.write(layout.DECISIONS),
        sha256=study.write(layout.DECISIONS_HASH),
        outlook=study.write(layout.OUTLOOK),
        record=study.record("seal_decisions"),
    log:
        study.log("seal_decisions"),
    benchmark:
        study.benchmark("seal_decisions")
    threads: 2
    resources:
        mem_mb=2500,
    params:
        command=study.command("seal_decisions"),
        spec=study.spec("seal_decisions", "shards", "ledger"),
    shell:
        RUN


rule reveal_gold:
    """Enter the reading in the ledger, and then grade the holdout."""
    input:
        sealed=study.read(layout.DECISIONS, layout.DECISIONS_HASH),
        samples=study.read(layout.SAMPLES, split="holdout"),
        gold=study.read_source("gold", "holdout"),
    output:
        reveal=study.write(layout.REVEAL),
        grades=study.write_shards(layout.GRADES, "holdout"),
        record=study.record("reveal_gold"),
    log:
        study.log("reveal_gold"),
    benchmark:
        study.benchmark("reveal_gold")
    threads: 2
    resources:
        mem_mb=1500,
    params:
        command=study.command("reveal_gold"),
        spec=study.spec("reveal_gold", "columns", "answers", "shards", "ledger", gold="holdout"),
    shell:
        RUN


rule score_holdout:
    """Score each vote and the gate, overall and by group."""
    input:
        policy=study.read(layout.POLICY, layout.POLICY_HASH),
        decisions=study.read(layout.DECISIONS),
        reveal=study.read(layout.REVEAL),
        grades=study.read(layout.GRADES, split="holdout"),
    output:
        scored=study.write(layout.SCORED),
        metrics=report(study.write(layout.METRICS), category="Holdout"),
        record=study.record("score_holdout"),
    log:
        study.log("score_holdout"),
    benchmark:
        study.benchmark("score_holdout")
    threads: 2
    resources:
        mem_mb=2500,
    params:
        command=study.command("score_holdout"),
        spec=study.spec("score_holdout", "shards"),
    shell:
        RUN
