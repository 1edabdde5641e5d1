"""The options that make a server speak HTTPS."""

import ssl
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, NoReturn

import typer

from hotfire.cli.common import fail
from hotfire.cli.printing import warn
from hotfire.web.certificate import Certificate

CertificateOption = Annotated[
    Path | None, typer.Option("--tls-cert", metavar="FILE", help="Serve HTTPS with this PEM certificate.")
]
KeyOption = Annotated[
    Path | None, typer.Option("--tls-key", metavar="FILE", help="Its private key, unless that file has it.")
]


def tls_files(certificate: Path | None, key: Path | None) -> tuple[str, str] | None:
    """The two files, once they are known to work together."""
    if certificate is None:
        return fail("--tls-key needs --tls-cert") if key else None
    key = key or certificate

    def refuse_passphrase() -> NoReturn:
        fail(f"{key} needs a passphrase; remove it with `openssl pkey`")

    for path in (certificate, key):
        if not path.is_file():
            fail(f"{path} is not a file")
    try:
        expires = Certificate.read(str(certificate)).expires
        ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(certificate, key, refuse_passphrase)
    except ssl.SSLError as error:
        cause = f" ({error.reason})" if error.reason else "; see --tls-key"
        fail(f"{key} holds no usable private key for {certificate}{cause}")
    except OSError as error:
        fail(f"cannot read {error.filename or key}: {error.strerror}")
    except ValueError:
        fail(f"{certificate} is not a PEM certificate")
    if expires < datetime.now(UTC):  # no error, since a computer in the field may have the wrong date
        warn([f"{certificate} expired on {expires:%Y-%m-%d}"])
    return str(certificate.resolve()), str(key.resolve())
