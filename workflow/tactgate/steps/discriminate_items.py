from tactgate import layout
from tactgate.evidence import discrimination_table
from tactgate.files.parquet import read_table, write_table
from tactgate.items import Items
from tactgate.provenance.job import Job


def discriminate_items(job: Job) -> None:
    """Measure, within each dev item of a shard, how confidence ranks right against wrong."""
    where = {"split": "dev", "shard": job.shard}
    items = Items.read(job.input(layout.SAMPLES.format(**where)))
    table = discrimination_table(items, read_table(job.input(layout.GRADES.format(**where))))
    write_table(job.output(layout.SHARD_DISCRIMINATION.format(**where)), table)
