"""Who a request is from."""

import hmac

from starlette.requests import HTTPConnection

OPERATOR = "operator"


def matches(given: str, secret: str) -> bool:
    return hmac.compare_digest(given.encode(), secret.encode())


def cookie_name(connection: HTTPConnection) -> str:
    """Browsers share cookies between the ports of a host, so each server's has its port in its name."""
    return f"hotfire-{connection.url.port or 80}"


def session_of(token: str) -> str:
    """The cookie's value. It is derived and not stored, so it survives a restart of this process."""
    return hmac.new(token.encode(), b"session", "sha256").hexdigest()


def sender_of(connection: HTTPConnection, token: str) -> str | None:
    scheme, _, given = connection.headers.get("authorization", "").partition(" ")
    if scheme.lower() == "bearer":
        return OPERATOR if matches(given.strip(), token) else None
    session = connection.cookies.get(cookie_name(connection), "")
    return OPERATOR if matches(session, session_of(token)) else None
