"""A DNS server on loopback that knows one name, or none."""

import socket
import struct
import threading
from socketserver import BaseRequestHandler, UDPServer

_ADDRESS, _NO_SUCH_NAME = 1, 3


class NameServer(UDPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.present, self.lookups = True, 0
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def target(self, port):
        """The gRPC address that asks this server, and no other."""
        return f"dns://127.0.0.1:{self.server_address[1]}/service.test.:{port}"


class Handler(BaseRequestHandler):
    def handle(self):
        query, connection = self.request
        question = query[12 : query.index(b"\0", 12) + 5]
        wants_address = int.from_bytes(question[-4:-2]) == _ADDRESS
        self.server.lookups += wants_address
        answers = int(self.server.present and wants_address)
        flags = 0x8180 | (0 if self.server.present else _NO_SUCH_NAME)
        record = struct.pack(">HHHIH", 0xC00C, _ADDRESS, 1, 0, 4) + socket.inet_aton("127.0.0.1")
        header = query[:2] + struct.pack(">5H", flags, 1, answers, 0, 0)
        connection.sendto(header + question + record * answers, self.client_address)
