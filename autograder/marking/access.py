"""Who gets in, from where, and what a page may then do."""

import secrets
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from flask import Flask, abort, g, redirect, request
from werkzeug import Response

from autograder.marking.desk import Desk
from autograder.records.fingerprints import digest
from autograder.records.markers import marker_with

LOOPBACK = ("127.0.0.1", "localhost", "::1")
COOKIE_DAYS = 90
HEADERS = {
    # The sanitiser is the first defence, and this policy the second.
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; "
    "img-src data:; connect-src 'self'; frame-src 'self'; form-action 'self'; "
    "frame-ancestors 'self'; base-uri 'none'",
    "X-Content-Type-Options": "nosniff",
    "X-DNS-Prefetch-Control": "off",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
}
NO_LINK = (
    "Open the app by your own link. If that no longer works, it was revoked or replaced: "
    "whoever runs `latent mark` can give you a new one."
)


@dataclass
class Access:
    """`owner` started the app, and gives out the links."""

    owner: str
    #: Where other machines reach the app, as `scheme://host[:port]`.
    url: str | None = None
    _once: dict[str, str] = field(default_factory=dict)

    def stand_in(self, token: str) -> str:
        """A token that works once. Other users of this machine can see a browser's arguments."""
        self._once[once := secrets.token_urlsafe(24)] = token
        return once

    def guard(self, app: Flask, desk: Desk) -> None:
        """Let no request into `app` but a marker's own."""
        cookie = f"latent-{digest([], str(desk.course.root))[:8]}"

        @app.before_request
        def check() -> None:
            self._check_addresses()
            if request.endpoint not in ("enter", "static"):
                g.marker = marker_with(desk.gradebook, request.cookies.get(cookie, ""))
                if not g.marker:
                    abort(403, NO_LINK)

        @app.get("/enter/<token>")
        def enter(token: str) -> Response:
            token = self._once.pop(token, token)
            if not marker_with(desk.gradebook, token):
                abort(403, NO_LINK)
            response = redirect("/")
            is_https = (self.url or "").startswith("https:") and not _is_loopback(request.host)
            response.set_cookie(
                cookie, token, COOKIE_DAYS * 86400, secure=is_https, httponly=True, samesite="Lax"
            )
            return response

        @app.after_request
        def restrict(response: Response) -> Response:
            for name, value in HEADERS.items():
                response.headers.setdefault(name, value)
            return response

    def _check_addresses(self) -> None:
        """Another site can point its own name at this machine, or make a browser post here."""
        is_local = _is_loopback(request.host)
        if not (is_local or (self.url and request.host.lower() == urlsplit(self.url).netloc)):
            abort(400, "The app does not answer to this address. Name it with `latent mark --url`.")
        ours = {self.url, f"http://{request.host}" if is_local else None} - {None}
        is_reading = request.method in ("GET", "HEAD")
        if request.origin not in ours and not (is_reading and request.origin is None):
            abort(403, "This request did not come from the app's own pages.")


def _is_loopback(host: str) -> bool:
    """At any port, since a tunnel may end at another."""
    return (host[1:].partition("]") if host[:1] == "[" else host.partition(":"))[0] in LOOPBACK
