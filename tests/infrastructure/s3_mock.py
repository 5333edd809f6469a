"""A small S3 and a credential service on loopback, which answer as AWS documents where MinIO cannot."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, quote, unquote, urlsplit

CREDENTIALS = {"AccessKeyId": "key", "SecretAccessKey": "secret", "Token": "t", "Expiration": "2001-01-01T00:00:00Z"}
"""Already expired, so that each request fetches them again."""


class S3Mock(ThreadingHTTPServer):
    """Every bucket holds `objects`. Reading a key of `refusals` gives that status and error code."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.endpoint = f"http://127.0.0.1:{self.server_port}"
        self.objects, self.refusals, self.headers, self.requests = {}, {}, {}, []
        self.credentials = 200, json.dumps(CREDENTIALS)
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        mock, url = self.server, urlsplit(self.path)
        mock.requests.append(self.path)
        key = unquote(url.path).lstrip("/").partition("/")[2]
        if url.path == "/credentials":
            self.reply(*mock.credentials)
        elif not key:
            self.reply(200, self.listing(parse_qs(url.query).get("prefix", [""])[0]))
        elif key in mock.objects and key not in mock.refusals:
            self.reply(200, mock.objects[key], mock.headers.get(key))
        else:
            status, code = mock.refusals.get(key, (404, "NoSuchKey"))
            self.reply(status, f"<Error><Code>{code}</Code><Message>Refused.</Message></Error>")

    do_HEAD = do_GET

    def listing(self, prefix):
        entries = "".join(
            f"<Contents><Key>{quote(key)}</Key><Size>{len(data)}</Size><ETag>e</ETag>"
            "<LastModified>2020-01-01T00:00:00.000Z</LastModified></Contents>"
            for key, data in sorted(self.server.objects.items())
            if key.startswith(prefix)
        )
        return f"<ListBucketResult><Name>b</Name><EncodingType>url</EncodingType>{entries}</ListBucketResult>"

    def reply(self, status, body, headers=None):
        body = body.encode() if isinstance(body, str) else body
        usual = {"Content-Type": "application/xml", "ETag": "e", "Last-Modified": "Wed, 01 Jan 2020 00:00:00 GMT"}
        self.send_response(status)
        for name, value in (usual | {"Content-Length": len(body)} | (headers or {})).items():
            self.send_header(name, value)
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    def log_message(self, *_):
        pass
