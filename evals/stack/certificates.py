"""The shop's certificate, and the authority that its probe trusts."""

from datetime import UTC, datetime, timedelta

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

PEM = serialization.Encoding.PEM


class Authority:
    def __init__(self, folder):
        self.folder, self.key = folder, ec.generate_private_key(ec.SECP256R1())
        own = self._signed("Shop CA", self.key, 3650 * 86400, x509.BasicConstraints(True, None))
        (folder / "ca.pem").write_bytes(own)

    def issue(self, seconds):
        key, name = ec.generate_private_key(ec.SECP256R1()), "shop.example.com"
        names = x509.SubjectAlternativeName([x509.DNSName(name)])
        (self.folder / "shop.pem").write_bytes(self._signed(name, key, seconds, names))
        private = key.private_bytes(PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
        (self.folder / "shop.key").write_bytes(private)

    def _signed(self, name, key, seconds, extension):
        now = datetime.now(UTC)
        builder = x509.CertificateBuilder(
            issuer_name=x509.Name.from_rfc4514_string("CN=Shop CA"),
            subject_name=x509.Name.from_rfc4514_string(f"CN={name}"),
            public_key=key.public_key(),
            serial_number=x509.random_serial_number(),
            not_valid_before=now - timedelta(days=30),
            not_valid_after=now + timedelta(seconds=seconds),
        )
        return builder.add_extension(extension, False).sign(self.key, hashes.SHA256()).public_bytes(PEM)
