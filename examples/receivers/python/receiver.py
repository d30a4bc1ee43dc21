"""Verifies webhooks and stores each event once. See ../README.md."""

import base64
import hmac
import json
import os
import re
import sqlite3
import sys
import time
from contextlib import closing
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

SCHEME = os.environ.get("WEBHOOK_SCHEME", "standard")
SECRET = os.environ.get("WEBHOOK_SECRET", "").strip()
INBOX = Path(os.environ.get("INBOX", "inbox")) / "events.db"


def is_recent(timestamp: str) -> bool:
    return re.fullmatch(r"[0-9]{1,16}", timestamp) is not None and abs(time.time() - int(timestamp)) <= 300


def verify_standard(headers: Message, body: bytes) -> bool:
    timestamp = headers.get("Webhook-Timestamp", "")
    content = f"{headers.get('Webhook-Id', '')}.{timestamp}.".encode() + body
    key = base64.b64decode(SECRET.removeprefix("whsec_"))
    right = b"v1," + base64.b64encode(hmac.digest(key, content, "sha256"))
    given = headers.get("Webhook-Signature", "").encode().split()  # during a rotation, one for each secret
    return is_recent(timestamp) and any(hmac.compare_digest(right, one) for one in given)


def verify_timestamped_hex(headers: Message, body: bytes) -> bool:
    given = headers.get("Webhook-Signature", "")
    timestamp = given.partition(",")[0].removeprefix("t=")
    key = bytes.fromhex(SECRET.removeprefix("whsec_"))
    digest = hmac.digest(key, f"{timestamp}.".encode() + body, "sha256")
    return is_recent(timestamp) and hmac.compare_digest(f"t={timestamp},v1={digest.hex()}".encode(), given.encode())


# For each scheme: its check, the form of its secrets, and its largest body.
SCHEMES = {
    "standard": (verify_standard, r"whsec_[A-Za-z0-9+/]{32,}={0,2}", 1 << 20),
    "timestamped-hex": (verify_timestamped_hex, r"whsec_[0-9a-f]{64}", 16_384),
}


def store(event_id: str, body: bytes) -> bool:
    """Reports whether the event is new."""
    with closing(sqlite3.connect(INBOX)) as db, db:
        db.execute("CREATE TABLE IF NOT EXISTS events (id TEXT PRIMARY KEY, body BLOB NOT NULL)")
        return db.execute("INSERT OR IGNORE INTO events VALUES (?, ?)", (event_id, body)).rowcount == 1


class Receiver(BaseHTTPRequestHandler):
    timeout = 10

    def do_POST(self) -> None:
        self.send_response(self.receive())
        self.end_headers()

    def receive(self) -> int:
        verify, _, max_bytes = SCHEMES[SCHEME]
        length = self.headers.get("Content-Length", "")
        if not length.isdecimal():
            return 411
        if int(length) > max_bytes:
            return 413
        body = self.rfile.read(int(length))
        if not verify(self.headers, body):
            return 401
        event_id: str = json.loads(body)["id"]
        print("stored" if store(event_id, body) else "skipped", event_id, flush=True)
        return 204


def main() -> None:
    if SCHEME not in SCHEMES:
        sys.exit("WEBHOOK_SCHEME must be standard or timestamped-hex")
    if not re.fullmatch(SCHEMES[SCHEME][1], SECRET):
        sys.exit("WEBHOOK_SECRET is not a secret of this scheme")
    INBOX.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    server = ThreadingHTTPServer(("127.0.0.1", int(os.environ.get("PORT", "3000"))), Receiver)
    print(f"listening on http://127.0.0.1:{server.server_port}", flush=True)
    server.serve_forever()


if __name__ == "__main__":
    main()
