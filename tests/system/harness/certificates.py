"""A certificate authority that only the tests trust."""

import ipaddress
import ssl
import tempfile
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

PEM = serialization.Encoding.PEM


@dataclass(frozen=True)
class Certificate:
    cert_file: Path
    key_file: Path
    ca_file: Path

    def server_context(self) -> ssl.SSLContext:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(self.cert_file, self.key_file)
        return context


class Authority:
    """Keeps its files in a new folder inside `directory`."""

    def __init__(self, directory: Path) -> None:
        self._directory = Path(tempfile.mkdtemp(prefix="ca-", dir=directory))
        self._key = ec.generate_private_key(ec.SECP256R1())
        self._name = _name(f"alertd test {self._directory.name}")
        self.ca_file = self._sign(self._name, self._key,
                                  x509.BasicConstraints(ca=True, path_length=0))

    def issue(self, *hosts: str, expired: bool = False) -> Certificate:
        """A server certificate for these names and addresses; by default, for loopback's."""
        hosts = hosts or ("localhost", "127.0.0.1", "::1")
        key: Any = ec.generate_private_key(ec.SECP256R1())  # its stub lacks private_bytes
        names = x509.SubjectAlternativeName([_host(host) for host in hosts])
        cert_file = self._sign(_name(hosts[0]), key, names, expired)
        key_file = cert_file.with_suffix(".key")
        key_file.write_bytes(key.private_bytes(PEM, serialization.PrivateFormat.PKCS8,
                                               serialization.NoEncryption()))
        return Certificate(cert_file, key_file, self.ca_file)

    def _sign(self, subject: x509.Name, key: ec.EllipticCurvePrivateKey,
              extension: x509.ExtensionType, expired: bool = False) -> Path:
        serial = x509.random_serial_number()
        now = datetime.utcnow()
        certificate = (
            x509.CertificateBuilder(self._name, subject, key.public_key(), serial)
            .not_valid_before(now - timedelta(days=2))
            .not_valid_after(now + timedelta(days=-1 if expired else 30))
            .add_extension(extension, critical=isinstance(extension, x509.BasicConstraints))
            .sign(self._key, hashes.SHA256()))
        path = self._directory / f"{serial:x}.pem"
        path.write_bytes(certificate.public_bytes(PEM))
        return path


def _name(common_name: str) -> x509.Name:
    return x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, common_name)])


def _host(host: str) -> x509.GeneralName:
    try:
        return x509.IPAddress(ipaddress.ip_address(host))
    except ValueError:
        return x509.DNSName(host)
