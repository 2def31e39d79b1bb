"""Have the warm process run a job, and wait: `warm_client.py ADDRESS RULE ARGUMENT...`.

The client imports only built-in modules, so that it starts in a few milliseconds.
"""

import _socket
import os
import sys

if __name__ == "__main__":
    request = b"\0".join(map(os.fsencode, [os.getcwd(), *sys.argv[2:]]))  # noqa: PTH109
    outputs = b"".join(number.to_bytes(4, sys.byteorder) for number in (1, 2))
    server = _socket.socket(_socket.AF_UNIX)
    server.connect(sys.argv[1])
    server.sendmsg([b"."], [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, outputs)])
    server.sendall(b"%d\n%s" % (len(request), request))
    status = server.recv(1)
    sys.exit(status[0] if status else "tactgate: error: the job was killed; is memory short?")
