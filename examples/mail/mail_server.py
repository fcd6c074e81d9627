"""A small mail site to sign in to: `python3 mail_server.py [PORT]`. It keeps mail in memory, and sends none."""

import secrets
import sys
from html import escape
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl

USER, PASSWORD = "ada", "practice-only"
COOKIE = f"mail_session={secrets.token_hex(16)}"

SIGN_IN = """<title>Sign in</title><h1>Sign in</h1>{alert}<form method="post" action="/sign-in">
<p><label>User <input name="user" required></label>
<p><label>Password <input name="password" type="password" required></label>
<p><button>Sign in</button></form>"""

MAIL = """<title>Mail</title><h1>Mail</h1><p>Signed in as {user}<form method="post" action="/send">
<p><label>To <input name="to" type="email" required></label>
<p><label>Message <input name="message" required></label>
<p><button>Send</button></form><h2>Sent: {count}</h2><ul>{items}</ul>"""

sent: list[str] = []


class Site(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        if self.is_signed_in():
            items = "".join(f"<li>{escape(mail)}" for mail in sent)
            self.show(200, MAIL.format(user=USER, count=len(sent), items=items))
        else:
            self.show(200, SIGN_IN.format(alert=""))

    def do_POST(self) -> None:
        form = dict(parse_qsl(self.rfile.read(int(self.headers.get("content-length", 0))).decode()))
        if self.path == "/sign-in" and (form.get("user"), form.get("password")) == (USER, PASSWORD):
            self.go_to_mail()
        elif self.path == "/send" and self.is_signed_in():
            sent.append(f"To {form.get('to', '')}: {form.get('message', '')}")
            self.go_to_mail()
        else:
            self.show(403, SIGN_IN.format(alert='<p role="alert">Sign in with the right user and password.'))

    def is_signed_in(self) -> bool:
        return COOKIE in self.headers.get("cookie", "").split("; ")

    def go_to_mail(self) -> None:
        self.send_response(303)
        self.send_header("set-cookie", f"{COOKIE}; HttpOnly; SameSite=Lax")
        self.send_header("location", "/")
        self.end_headers()

    def show(self, status: int, page: str) -> None:
        self.send_response(status)
        self.send_header("content-type", "text/html; charset=utf-8")
        self.end_headers()
        self.wfile.write(page.encode())

    def log_message(self, format: str, *args: object) -> None:
        """Keeps the log out of the terminal in which the guide's commands run."""


if __name__ == "__main__":
    server = ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1]) if sys.argv[1:] else 8767), Site)
    print(f"http://127.0.0.1:{server.server_port}", flush=True)
    server.serve_forever()
