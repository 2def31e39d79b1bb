"""Start a local run's jobs by forking one process that has already imported the libraries.

Imports are nine tenths of a short job. Each job is still a process of its own that runs its rule's
script. Snakemake runs `warm_client.py`, which passes its folder and output streams to that process.
"""

import atexit
import contextlib
import os
import selectors
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import traceback
from collections.abc import Callable
from pathlib import Path

# Fresh pages cost more than the arithmetic done on them, so NumPy and Arrow share one heap that
# keeps what they free. The user's own values of these variables win.
_ONE_HEAP = {
    "ARROW_DEFAULT_MEMORY_POOL": "system",
    "MALLOC_MMAP_THRESHOLD_": str(32 << 20),
    "MALLOC_TRIM_THRESHOLD_": str(256 << 20),
    "GLIBC_TUNABLES": "glibc.malloc.hugetlb=1",
}
# This starts a job in a new interpreter, as on a cluster.
COLD = [sys.executable, "-P", "-m", "tactgate.pipeline.runner.job_process"]


def start() -> list[str]:
    """Start the warm process, and return the words that start a job's command."""
    folder = tempfile.TemporaryDirectory(prefix="tactgate-")  # which only this user can enter
    atexit.register(folder.cleanup)
    address = str(Path(folder.name, "jobs"))
    with socket.socket(socket.AF_UNIX) as listener:
        try:
            listener.bind(address)
        except OSError:  # such as a path that is too long for a socket
            return COLD
        listener.listen(512)
        # The warm process ends when this pipe closes, which even a kill of the run brings about.
        alive, _ = os.pipe()
        subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, str(listener.fileno())],
            stdin=alive,
            pass_fds=[listener.fileno()],
            env=_ONE_HEAP | dict(os.environ) | {"OPENBLAS_NUM_THREADS": "1"},
        )
        os.close(alive)
    return [sys.executable, "-I", "-S", str(Path(__file__).with_name("warm_client.py")), address]


def _serve(listener: socket.socket) -> None:
    from tactgate.pipeline.runner.job_process import run_job, warm_up

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    waiting, loading = selectors.SelectSelector(), warm_up()
    waiting.register(listener, selectors.EVENT_READ)
    waiting.register(sys.stdin, selectors.EVENT_READ)
    idle: int | None = 0  # until all is imported, never wait
    while True:
        ready = [key.fileobj for key, _ in waiting.select(idle)]
        if sys.stdin in ready:
            return
        if not ready:
            idle = next(loading, None)
            continue
        with listener.accept()[0] as client:
            if not os.fork():
                listener.close()
                _run(client, run_job)


def _run(client: socket.socket, run_job: Callable[[list[str]], None]) -> None:
    """Run the job that a client asks for, and send back its exit status as one byte."""
    status = 1
    try:
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        _, descriptors, _, _ = socket.recv_fds(client, 1, 2)
        with client.makefile("rb") as stream:
            request = stream.read(int(stream.readline()))
        folder, *words = map(os.fsdecode, request.split(b"\0"))
        for standard, received in enumerate(descriptors, 1):
            os.dup2(received, standard)
            os.close(received)
        os.chdir(folder)
        threading.Thread(target=_exit_with_client, args=[client], daemon=True).start()
        run_job(words)
        status = 0
    except SystemExit as stop:
        print(stop.code, file=sys.stderr)
    except BaseException:
        traceback.print_exc()
    finally:
        with contextlib.suppress(OSError):
            sys.stdout.flush()
            sys.stderr.flush()
            os.closerange(1, 3)
            client.send(bytes([status]))
        os._exit(status)


def _exit_with_client(client: socket.socket) -> None:
    """Exit when the client disconnects, because Snakemake stops a job by ending its client."""
    with contextlib.suppress(OSError):
        client.recv(1)
    os._exit(1)


if __name__ == "__main__":
    _serve(socket.socket(fileno=int(sys.argv[1])))
    os._exit(0)
