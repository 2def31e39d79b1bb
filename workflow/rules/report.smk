# Reads:  the artifacts of every stage that the inputs allow, and none of the user's files
# Writes: report.html, or dev/report.html for the dev target


rule write_report:
    """Write the self-contained report."""
    input:
        artifacts=study.reached(),
        examples=study.examples(),
    output:
        page=report(study.write(layout.REPORT), category="Report"),
        record=study.record("write_report"),
    log:
        study.log("write_report"),
    benchmark:
        study.benchmark("write_report")
    threads: 1
    resources:
        mem_mb=2000,
    params:
        command=study.command("write_report"),
        spec=study.spec("write_report", "stage", "fits", "label_free", "shards"),
    shell:
        RUN


rule write_dev_report:
    """Write the report on dev alone, before anything is frozen."""
    input:
        artifacts=study.reached("dev"),
    output:
        page=study.write(layout.DEV_REPORT),
        record=study.record("write_dev_report"),
    log:
        study.log("write_dev_report"),
    benchmark:
        study.benchmark("write_dev_report")
    threads: 1
    resources:
        mem_mb=1500,
    params:
        command=study.command("write_dev_report"),
        spec=study.spec("write_dev_report", "label_free"),
    shell:
        RUN
