"""A small HTTP/1.1 server on loopback, one thread to a connection, that can also cut a reply short or stall."""

import contextlib
import socket
import ssl
import threading
import time
from dataclasses import dataclass, field
from urllib.parse import parse_qsl, unquote, urlsplit


@dataclass
class Request:
    method: str
    target: str  # as sent
    path: str  # decoded
    query: dict
    headers: dict  # by lower-case name
    body: bytes
    kind: str = ""
    key: str = ""

    @property
    def authorization(self):
        return self.headers.get("authorization", "")


@dataclass
class Reply:
    status: int
    body: bytes = b""
    headers: dict = field(default_factory=dict)
    cut: int | None = None  # the bytes of the body that are sent; -1 leaves out the headers too
    stall: bool = False  # after the cut the connection stays open


class MockServer:
    """Subclass it, or set `answer` to a function from Request to Reply. `tls` is (certificate, key)."""

    def __init__(self, tls=None):
        self._listener = socket.create_server(("127.0.0.1", 0), backlog=256)
        self.port = self._listener.getsockname()[1]
        self.endpoint = f"{'https' if tls else 'http'}://127.0.0.1:{self.port}"
        self.latency = 0
        self._context = None
        if tls:
            self._context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            self._context.load_cert_chain(*tls)
        self._lock = threading.Lock()
        self._open = set()
        self._at_once = 0
        self.reset()

    def reset(self):
        """Forget the requests so far."""
        self.requests = []
        self.connections = self.bytes_sent = self.most_at_once = 0

    def answer(self, request):
        return Reply(404)

    def __enter__(self):
        threading.Thread(target=self._accept, daemon=True).start()
        return self

    def __exit__(self, *_):
        for each in [self._listener, *self._open]:
            with contextlib.suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def _accept(self):
        with contextlib.suppress(OSError):
            while True:
                connection, _ = self._listener.accept()
                connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                self.connections += 1
                threading.Thread(target=self._serve, args=[connection], daemon=True).start()

    def _serve(self, connection):
        with contextlib.suppress(OSError), connection:
            if self._context:
                connection = self._context.wrap_socket(connection, server_side=True)
            self._open.add(connection)
            with connection, connection.makefile("rb") as stream:
                while (request := read_request(stream)) and self._send(connection, request, self._handle(request)):
                    pass
        self._open.discard(connection)

    def _handle(self, request):
        with self._lock:
            self.requests.append(request)
            self._at_once += 1
            self.most_at_once = max(self.most_at_once, self._at_once)
        try:
            reply = self.answer(request)
            if self.latency:
                time.sleep(self.latency)
            return reply
        finally:
            with self._lock:
                self._at_once -= 1

    def _send(self, connection, request, reply):
        """Whether the connection can go on."""
        headers, body = reply.headers, reply.body
        if headers.get("Transfer-Encoding") == "chunked":
            body = b"%x\r\n%b\r\n0\r\n\r\n" % (len(body), body)
        else:
            headers = {"Content-Length": len(body)} | headers
        if reply.cut != -1:
            lines = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
            body = b"" if request.method == "HEAD" else body[: reply.cut]
            with self._lock:
                self.bytes_sent += len(body)
            connection.sendall(f"HTTP/1.1 {reply.status} Mock\r\n{lines}\r\n".encode() + body[:65536])
            if len(body) > 65536:
                connection.sendall(memoryview(body)[65536:])
        if reply.stall:
            connection.recv(1)
        return reply.cut is None


def read_request(stream):
    line = stream.readline().decode()
    if not line.endswith("\n"):
        return None
    method, target, _ = line.split(" ")
    headers = {}
    while line := stream.readline().decode().strip():
        name, _, value = line.partition(":")
        headers[name.lower()] = value.strip()
    length = int(headers.get("content-length", 0))
    body = stream.read(length)
    if len(body) < length:
        return None
    url = urlsplit(target if "://" in target[:8] else f"http://host{target}")
    return Request(method, target, unquote(url.path), dict(parse_qsl(url.query, keep_blank_values=True)), headers, body)
