"""Measure how near `tactgate sample` comes to the ideal rate, and whether its memory is flat.

    python benchmarks/sampling.py [--samples 10000 100000]

A loopback server answers each request after 100 ms, with 100 tokens and their logprobs. The rate
is taken at the server, from its first request to its last, so start-up and the final tables are
left out of it. CPU time and memory are of the whole command. It exits 1 if a floor is missed.
"""

import argparse
import asyncio
import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

LATENCY, CONCURRENCY, PER_ITEM, TOKENS = 0.1, 64, 10, 100
LEAST_RATE = 0.8  # a share of the ideal rate
MOST_GROWTH = 1.1  # peak memory over that of the first size
_TOKEN = {"token": " word", "logprob": -0.25, "bytes": list(b" word"), "top_logprobs": []}
_CHOICE = {
    "message": {"content": "Reply %d." + " word" * TOKENS + ". The answer is 4."},
    "finish_reason": "stop",
    "logprobs": {"content": [_TOKEN] * TOKENS},
}
_USAGE = {"prompt_tokens": 20, "completion_tokens": TOKENS}
BODY = json.dumps({"model": "m", "choices": [_CHOICE], "usage": _USAGE}).encode()
HEAD = b"HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n"


class Measured(NamedTuple):
    rate: float
    of_ideal: float
    cpu_ms: float
    peak_mb: float


async def measure(samples: int, folder: Path) -> Measured:
    arrivals: list[float] = []

    async def answer(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with suppress(asyncio.IncompleteReadError, ConnectionError):
            for _ in range(samples + 1):
                head = (await reader.readuntil(b"\r\n\r\n")).lower()
                await reader.readexactly(int(head.split(b"content-length:")[1].split()[0]))
                arrivals.append(time.monotonic())
                body = BODY % len(arrivals)
                await asyncio.sleep(LATENCY)
                writer.write(HEAD % len(body) + body)
        writer.close()

    rows = (f"q{n},What is {n} less {n - 4}?,4\n" for n in range(samples // PER_ITEM))
    (folder / "q.csv").write_text("item_id,question,gold\n" + "".join(rows))
    async with await asyncio.start_server(answer, "127.0.0.1", 0) as server:
        url = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}/v1"
        command = f"sample q.csv --base-url {url} --model m --samples {PER_ITEM} -o out"
        process = subprocess.Popen(
            [sys.executable, "-m", "tactgate", *command.split(), f"--concurrency={CONCURRENCY}"],
            cwd=folder,
            env=os.environ | {"OPENAI_API_KEY": ""},
            stdout=subprocess.DEVNULL,
        )
        _, status, used = await asyncio.to_thread(os.wait4, process.pid, 0)
    if status or len(arrivals) != samples:
        sys.exit(f"the command failed, after {len(arrivals):,} of {samples:,} requests")
    rate = samples / (arrivals[-1] - arrivals[0] + LATENCY)
    cpu_ms = 1000 * (used.ru_utime + used.ru_stime) / samples
    return Measured(rate, rate * LATENCY / CONCURRENCY, cpu_ms, used.ru_maxrss / 1024)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--samples", type=int, nargs="+", default=[10_000, 100_000])
    sizes = parser.parse_args().samples
    print("| Samples | Requests a second | Of the ideal | CPU ms a sample | Peak MB |")
    print("|---|---|---|---|---|")
    runs = []
    for samples in sizes:
        with tempfile.TemporaryDirectory() as folder:
            runs.append(asyncio.run(measure(samples, Path(folder))))
        print("| {:,} | {:.0f} | {:.0%} | {:.2f} | {:.0f} |".format(samples, *runs[-1]), flush=True)
    if min(run.of_ideal for run in runs) < LEAST_RATE:
        sys.exit(f"MISSED: {LEAST_RATE:.0%} of the ideal rate")
    if max(run.peak_mb for run in runs) > MOST_GROWTH * runs[0].peak_mb:
        sys.exit("MISSED: memory stays flat")


if __name__ == "__main__":
    main()
