"""Stands for ZooKeeper: it opens any session, and answers that each request has succeeded. It stores nothing."""

import socketserver
import struct

CREATE = 1
SESSION_TIMEOUT_MS = 30_000
EMPTY_STAT = bytes(68)


class Session(socketserver.StreamRequestHandler):
    def receive(self) -> bytes:
        return self.rfile.read(int.from_bytes(self.rfile.read(4), "big"))

    def send(self, message: bytes) -> None:
        self.wfile.write(struct.pack(">i", len(message)) + message)

    def handle(self) -> None:
        self.receive()
        self.send(struct.pack(">iiqi16x", 0, SESSION_TIMEOUT_MS, 1, 16))
        while request := self.receive():
            number, operation = struct.unpack_from(">ii", request)
            # A create is answered with its path, which the request starts with.
            body = request[8 : 12 + int.from_bytes(request[8:12], "big")] if operation == CREATE else EMPTY_STAT
            self.send(struct.pack(">iqi", number, 0, 0) + body)


socketserver.ThreadingTCPServer(("127.0.0.1", 2181), Session).serve_forever()
