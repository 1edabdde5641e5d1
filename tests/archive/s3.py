"""An S3 server (moto) in a process of its own, on loopback. It counts what it is asked for."""

import json
import os
import secrets
import subprocess
import sys
import threading
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import httpx


class Request(NamedTuple):
    method: str
    path: str  # /bucket/key
    query: str
    received: int  # bytes of body
    served: int


@dataclass
class S3:
    endpoint: str
    env: dict[str, str]  # add it to the environment of whatever uses the server

    def bucket(self):
        """Makes a new one, and gives its URL."""
        name = f"bucket-{secrets.token_hex(4)}"
        self.client().create_bucket(Bucket=name)
        return f"s3://{name}"

    def client(self):
        import boto3

        return boto3.client(
            "s3",
            endpoint_url=self.endpoint,
            region_name=self.env["AWS_DEFAULT_REGION"],
            aws_access_key_id=self.env["AWS_ACCESS_KEY_ID"],
            aws_secret_access_key=self.env["AWS_SECRET_ACCESS_KEY"],
        )

    def requests(self):
        """Those answered since the last call."""
        return [Request(*row) for row in self._control("requests")]

    def fault(self, action=None, method="", path="", skip=0):
        """After `skip` requests with this method and with `path` in their path, the rest "stall" until the
        next call and then fail, are "refused" as with a wrong key, or have a bit of their data changed by
        "corrupt". No action ends the fault.
        """
        self._control("fault", {"action": action, "method": method, "path": path, "skip": skip})

    def stalled(self):
        return self._control("stalled")

    def _control(self, name, body=None):
        return httpx.post(f"{self.endpoint}/_test/{name}", json=body, trust_env=False, timeout=60).json()


@contextmanager
def s3_server(folder: Path):
    for name in ("config", "credentials"):
        (folder / name).touch()
    env = {
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_ACCESS_KEY_ID": "made-up-key",
        "AWS_SECRET_ACCESS_KEY": "made-up-secret",
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_CONFIG_FILE": str(folder / "config"),
        "AWS_SHARED_CREDENTIALS_FILE": str(folder / "credentials"),
        "XDG_CACHE_HOME": str(folder / "cache"),
        "NO_PROXY": "127.0.0.1",
        "no_proxy": "127.0.0.1",
    }
    command = [sys.executable, "-P", __file__]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, env=os.environ | env, **pipes) as process:
        try:
            endpoint = f"http://127.0.0.1:{int(process.stdout.readline())}"
            yield S3(endpoint, env | {"AWS_ENDPOINT_URL": endpoint, "AWS_ENDPOINT_URL_S3": endpoint})
        finally:
            process.kill()


def _flipped(data):
    return data[: len(data) // 2] + bytes([data[len(data) // 2] ^ 1]) + data[len(data) // 2 + 1 :]


class _Front:
    def __init__(self, moto):
        self.moto, self.log, self.stalled = moto, [], 0
        self.fault, self.ended = {"action": None}, threading.Event()
        self.turn = threading.Lock()  # moto's conditional writes are not atomic

    def __call__(self, environ, start_response):
        import werkzeug

        request = werkzeug.Request(environ)
        if request.path.startswith("/_test/"):
            response = werkzeug.Response(json.dumps(self.control(request.path[7:], request)))
        else:
            response = self.answer(request)
        return response(environ, start_response)

    def control(self, name, request):
        if name == "requests":
            log, self.log = self.log, []
            return log
        if name == "fault":
            self.ended.set()
            self.fault, self.ended, self.stalled = request.json, threading.Event(), 0
        return self.stalled

    def action(self, request):
        fault = self.fault
        if not fault["action"] or request.method != fault["method"] or fault["path"] not in request.path:
            return None
        fault["skip"] -= 1
        return fault["action"] if fault["skip"] < 0 else None

    def answer(self, request):
        import io

        import werkzeug

        body, action = request.get_data(), self.action(request)
        if action == "stall":
            self.stalled += 1
            self.ended.wait()
            return werkzeug.Response(status=503)
        if action == "refused":
            text = "<Error><Code>InvalidAccessKeyId</Code><Message>No such key id</Message></Error>"
            return werkzeug.Response(text, status=403)
        request.environ["wsgi.input"] = io.BytesIO(_flipped(body) if action and body else body)
        with self.turn:
            response = werkzeug.Response.from_app(self.moto, request.environ, buffered=True)
        data = response.get_data()
        if action and data and not body:
            response.set_data(_flipped(data))
        self.log.append((request.method, request.path, request.query_string.decode(), len(body), len(data)))
        return response


def _serve():
    import logging

    from moto.moto_server.werkzeug_app import create_backend_app
    from werkzeug.serving import make_server

    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    server = make_server("127.0.0.1", 0, _Front(create_backend_app("s3")), threaded=True)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    print(server.port, flush=True)
    sys.stdin.read()  # so that it ends with whatever started it
    os._exit(0)


if __name__ == "__main__":
    _serve()
