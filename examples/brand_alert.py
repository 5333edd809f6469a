"""Watch a stream of pictures for a logo, and receive each sighting by webhook.

    python examples/brand_alert.py LOGO FOLDER

The receiver here stands for your own service. It runs on this machine, and checks each delivery's signature.
"""

import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer

from standardwebhooks import Webhook

import regionseek

logo, folder = sys.argv[1:]
sightings = {}  # by delivery, since one may come twice


class Receiver(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["content-length"]))
        event = Webhook(webhook.secret).verify(body, dict(self.headers))["data"]
        sightings[self.headers["webhook-id"]] = event
        print(f"{event['search']} is in {event['imageId']} ({event['confidence']:.0%})")
        self.send_response(204)
        self.end_headers()


receiver = HTTPServer(("127.0.0.1", 0), Receiver)
threading.Thread(target=receiver.serve_forever, daemon=True).start()
host = f"127.0.0.1:{receiver.server_port}"

with regionseek.open("regionseek-data", fetch_hosts=[host]) as store:
    stream = store.create_collection("stream")
    stream.save_search("the logo", logo)
    webhook = stream.create_webhook(f"http://{host}/", types=["search.matched"])

    stream.add_folder(folder)
    stream.wait()
    matches = sum(event.type == "search.matched" for event in stream.events())
    while len(sightings) < matches:
        time.sleep(0.1)
    store.delete_collection("stream")
