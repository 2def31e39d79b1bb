"""Read back the sample of dev that the fitting rules share."""

from tactgate import layout
from tactgate.files.parquet import read_table
from tactgate.fitting.labelled import Labelled
from tactgate.fitting.subsample import as_labelled
from tactgate.items import Items
from tactgate.provenance.job import Job


def read_fit_sample(job: Job) -> tuple[Items, Labelled, bool]:
    """The items, their labels, and whether there is any gold; without it every label is False."""
    items = Items.read(job.input(layout.FIT_SAMPLE))
    grades = read_table(job.input(layout.FIT_GRADES))
    return items, as_labelled(items, grades, job.settings["split"]), not grades["gold"].null_count
