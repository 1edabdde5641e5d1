"""What a server's TLS certificate says about it."""

from dataclasses import dataclass
from datetime import datetime
from pathlib import Path


@dataclass(frozen=True)
class Certificate:
    names: list[str]  # host names, which may start with "*.", and IPv4 addresses
    expires: datetime

    @classmethod
    def read(cls, file: str) -> "Certificate":
        from cryptography import x509  # here, so that a server without TLS starts sooner

        certificate = x509.load_pem_x509_certificate(Path(file).read_bytes())
        names: list[str] = []
        for extension in certificate.extensions:
            if isinstance(found := extension.value, x509.SubjectAlternativeName):
                names += [name.lower() for name in found.get_values_for_type(x509.DNSName)]
                names += [str(ip) for ip in found.get_values_for_type(x509.IPAddress) if ip.version == 4]
        return cls(names, certificate.not_valid_after_utc)
