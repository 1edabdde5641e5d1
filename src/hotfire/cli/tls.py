"""The options that make a server speak HTTPS."""

from pathlib import Path
from typing import Annotated

import typer

CertificateOption = Annotated[
    Path | None, typer.Option("--tls-cert", metavar="FILE", help="Serve HTTPS with this PEM certificate.")
]
KeyOption = Annotated[Path | None, typer.Option("--tls-key", metavar="FILE", help="Its private key.")]


def tls_files(certificate: Path | None, key: Path | None) -> tuple[str, str] | None:
    return (str(certificate.resolve()), str((key or certificate).resolve())) if certificate else None
