"""A web server on loopback that plays a CDN and a webhook's receiver."""

import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import standardwebhooks


class Site(ThreadingHTTPServer):
    """`pages` maps a path to its bytes, to a status, or to a function that answers by itself."""

    request_queue_size = 128

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.host, self.pages, self.requests = f"127.0.0.1:{self.server_port}", {}, []
        self.closing = threading.Event()

    def page(self, path, answer):
        self.pages[path] = answer
        return f"http://{self.host}{path}"

    def hang(self, handler):
        self.closing.wait()

    def asked(self, path):
        return [(headers, body) for asked, headers, body in self.requests if asked == path]

    def deliveries(self, path, secret):
        return [standardwebhooks.Webhook(secret).verify(body, headers) for headers, body in self.asked(path)]


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        answer = self.server.pages.get(self.path, 404)
        self.server.requests.append((self.path, dict(self.headers), body))
        with suppress(ConnectionError):
            if callable(answer):
                answer(self)
            elif isinstance(answer, int):
                self.answer(answer)
            else:
                self.answer(200, answer)

    do_POST = do_GET

    def answer(self, status, body=b"", **headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


def redirect(url):
    return lambda handler: handler.answer(302, location=url)


@contextmanager
def running_site():
    with Site() as site:
        threading.Thread(target=site.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield site
        finally:
            site.closing.set()
            site.shutdown()
