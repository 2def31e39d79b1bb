"""Settle how answers are read, from dev alone.

It reads a seeded sample of dev's spellings, and their gold. It writes the reader and its evidence.
"""

from msgspec.structs import replace

from tactgate.answers.reader import Reader
from tactgate.base import layout
from tactgate.base.errors import error_prefix
from tactgate.base.structs import as_json
from tactgate.fitting.answers.kind_selection import choose_reader
from tactgate.fitting.subsample import draw
from tactgate.pipeline import artifacts
from tactgate.pipeline.grading import gold_files_of
from tactgate.pipeline.job import Job
from tactgate.stats.candidates import MAIN_CHANNEL
from tactgate.tables.fingerprints import locate
from tactgate.tables.grade_lookup import rows_for
from tactgate.tables.items import flags


def main(job: Job) -> None:
    settings, roster = job.settings, job.read(layout.ROSTER)
    rows = job.read(layout.of_split(layout.GOLD_ROWS, "dev"))
    eligible = flags(roster["dev"]) & ~flags(roster["copy"])
    known = locate(rows["fingerprint"].to_numpy(), roster["fingerprint"].to_numpy()) >= 0
    if (eligible & known).any():
        eligible &= known
    shards = artifacts.shards(job, layout.GATHERED)
    items, _ = draw(shards, eligible, settings["split"]["seed"], settings["fit"]["max_items"])
    with error_prefix(gold_files_of(rows)):
        configured = Reader(**settings["answers"])
        reader, evidence = choose_reader(items, *rows_for(items, rows), configured)
    if reader.stated_confidence:
        both = {MAIN_CHANNEL, reader.channel_for_stated(True)}
        beside_another = both.issubset(items.samples.confidence)
        reader = replace(reader, stated_channel=reader.channel_for_stated(beside_another))
    job.write(layout.KIND, {"figures": "development", **evidence, "reader": as_json(reader)})
