"""A real `glassgram serve` on loopback."""

import http.client
import json
import re
import subprocess
import sys
from contextlib import contextmanager


class Server:
    def __init__(self, process, port):
        self.process, self.port = process, port

    def connect(self):
        return http.client.HTTPConnection("127.0.0.1", self.port, timeout=120)

    def ask(self, path, body=None):
        """The status, and the answer as JSON or text."""
        connection = self.connect()
        content = json.dumps(body) if isinstance(body, dict) else body
        connection.request("GET" if body is None else "POST", path, content)
        response = connection.getresponse()
        text = response.read().decode()
        connection.close()
        return response.status, json.loads(text) if text[:1] == "{" else text


@contextmanager
def serving(*arguments):
    command = [sys.executable, "-m", "glassgram", "serve", *map(str, arguments), "--port", "0"]
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen(command, **options) as process:
        try:
            printed = []
            for line in process.stdout:
                printed.append(line)
                if found := re.search(r"http://127\.0\.0\.1:(\d+)", line):
                    break
            assert found, printed
            server = Server(process, int(found[1]))
            assert server.ask("/health")[0] == 200
            yield server
        finally:
            process.terminate()
