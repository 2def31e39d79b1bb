"""A scripted chat completions server on 127.0.0.1, and the ways of the real ones."""

import json
import threading
import time
import uuid
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def choice(text, index=0, logprobs=None, reason="stop", **message):
    tokens = logprobs and {"content": [{"token": "t", "logprob": value} for value in logprobs]}
    message = {"role": "assistant", "content": text, **message}
    return {"index": index, "message": message, "finish_reason": reason, "logprobs": tokens}


def ok(*choices, **usage):
    usage = {"prompt_tokens": 10, "completion_tokens": 2 * len(choices)} | usage
    return 200, {"model": "m", "choices": list(choices), "usage": usage}


def refuse(status, message, headers=None, **error):
    return status, {"error": {"message": message, **error}}, headers or {}


def vllm(request, number):
    """Every reply differs, and holds the number of its request."""
    logprobs = [-0.5, -1.5] if request.get("logprobs") else None
    texts = [f"Reply {number}.{i}. The answer is 4." for i in range(request.get("n", 1))]
    return ok(*(choice(text, i, logprobs) for i, text in enumerate(texts)))


def llama_cpp(request, number):
    if request.get("n", 1) > 2:
        return refuse(400, "n_cmpl cannot be greater than the number of slots")
    status, body = vllm(request, number)
    for each in body["choices"]:
        each["message"]["reasoning_content"] = "The answer is 9."
        each["logprobs"]["content"].append({"token": "", "bytes": [], "logprob": -0.01})
    return status, body | {
        "model": "smol.gguf",
        "usage": {"prompt_tokens": 10, "completion_tokens": 3},
    }


def openai_reasoning(request, number):
    if "n" in request:
        return refuse(400, "Unsupported parameter: 'n'.", param="n")
    if "max_tokens" in request:
        return refuse(400, "'max_tokens' is not supported. Use 'max_completion_tokens' instead.")
    details = {"completion_tokens_details": {"reasoning_tokens": 48}}
    text = f"Reply {number}. The answer is 4."
    return ok(choice(text, logprobs=[-4, -9999]), completion_tokens=50, **details)


def ollama(request, number):
    if number == 3:
        return refuse(503, "server busy, please try again")
    return ok(choice(f"Reply {number}. The answer is 4.", reasoning="The answer is 9."))


def anthropic(request, number):
    if request.get("n", 1) != 1:
        return refuse(400, "n: Input should be 1")
    return ok(choice(f"Reply {number}. The answer is 4."))


def gemini(request, number):
    for name in ("seed", "logprobs"):
        if name in request:
            return 400, [refuse(400, f'Unknown name "{name}": Cannot find field.')[1]]
    if "n" in request:
        return 400, [refuse(400, "Only one candidate can be specified")[1]]
    return ok(choice(f"Reply {number}. The answer is 4."), total_tokens=40)


def with_ids(script, make_id=lambda number: f"chatcmpl-{uuid.uuid4()}"):
    """The same server, giving each response an id."""

    def identified(request, number):
        status, body, *headers = script(request, number)
        return status, body | {"id": make_id(number)}, *headers

    return identified


def behind_cache(script, misses=0):
    """A proxy that serves an equal request again, except for the first few, which come together."""
    stored = {}

    def cached(request, number):
        key = json.dumps(request)
        if key not in stored or number <= misses:
            stored[key] = script(request, number)
        return stored[key]

    return cached


class Server(ThreadingHTTPServer):
    """`script(request, number)` gives a status, a body and perhaps headers; or None, to hang up."""

    request_queue_size = 128

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.script, self.lock = vllm, threading.Lock()
        self.requests, self.keys, self.times = [], set(), []
        self.open = self.most_open = 0
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def stop(self):
        self.shutdown()
        self.server_close()

    def handle_error(self, request, address):
        """Clients are killed on purpose."""


class _Handler(BaseHTTPRequestHandler):
    protocol_version, wbufsize = "HTTP/1.1", -1

    def do_POST(self):
        server = self.server
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        with server.lock:
            server.requests.append(request)
            server.keys.add(self.headers["Authorization"])
            server.times.append(time.monotonic())
            number, server.open = len(server.requests), server.open + 1
            server.most_open = max(server.most_open, server.open)
        right_path = self.path == "/v1/chat/completions"
        reply = server.script(request, number) if right_path else refuse(404, "Not Found")
        with server.lock:
            server.open -= 1
        if reply is None:
            self.close_connection = True
            return
        status, body, *headers = reply
        data = (body if isinstance(body, str) else json.dumps(body)).encode()
        self.send_response(status)
        kind = "text/html" if isinstance(body, str) else "application/json"
        for header in dict(*headers, **{"Content-Length": len(data), "Content-Type": kind}).items():
            self.send_header(*header)
        self.end_headers()
        with suppress(OSError):
            self.wfile.write(data)

    def log_message(self, *_):
        pass
