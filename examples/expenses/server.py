"""A small site to file expenses on: `python3 server.py [PORT]`. It keeps them in memory, and never refuses a repeat."""

import json
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl

FORM = """<title>New expense</title><h1>New expense</h1><form method="post" action="/expenses">
<p><label>Receipt <input name="receipt" required></label>
<p><label>Date <input name="date" type="date" required></label>
<p><label>Amount <input name="amount" type="number" step="0.01" required></label>
<p><label>Purpose <input name="purpose"></label>
<p><button>File expense</button></form>"""

expenses: list[dict[str, str]] = []


class Site(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        if self.path == "/api/expenses":
            self.answer(json.dumps(expenses), "application/json")
        else:
            self.answer(FORM, "text/html")

    def do_POST(self) -> None:
        expenses.append(dict(parse_qsl(self.rfile.read(int(self.headers["content-length"])).decode())))
        self.answer(f'<title>Filed</title><h1>Filed</h1><p id="claim">C-{len(expenses)}</p>', "text/html")

    def answer(self, body: str, kind: str) -> None:
        self.send_response(200)
        self.send_header("content-type", f"{kind}; charset=utf-8")
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, format: str, *args: object) -> None:
        """Keeps the log out of the terminal in which the guides' commands run."""


if __name__ == "__main__":
    server = ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1]) if sys.argv[1:] else 8765), Site)
    print(f"http://127.0.0.1:{server.server_port}", flush=True)
    server.serve_forever()
