from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import AuthorityInformationAccessOID, ExtendedKeyUsageOID

from tamperlens_provenance import Provenance
from tests.formats.pictures import pages_of
from tests.provenance.listener import Listener


@pytest.fixture
def screen(tmp_path):
    """Gives a file's verdict, its evidence and its notes. Each finding also has its page's number and map."""

    def screened(content, kind=None):
        evidence, notes, scores, unchecked = [], [], [], []
        pages, analyzer = list(pages_of(tmp_path, content)), Provenance().using()
        for page in pages:
            page.kind = kind
        results = analyzer.analyze_exhibit(pages[0].exhibit, [page.summary(analyzer.requires) for page in pages])
        for page, result in results.items():
            scores.append(result.score)
            unchecked += result.unchecked
            for finding in result.findings:
                found = SimpleNamespace(page=page.number, map=result.map, **vars(finding))
                (notes if finding.note else evidence).append(found)
        assert (max(scores) >= 0.5) == bool(evidence)
        noted = " ".join(note.summary for note in notes)
        return SimpleNamespace(evidence=evidence, notes=notes, noted=noted, unchecked=unchecked)

    return screened


@pytest.fixture(scope="session")
def listener():
    with Listener() as server:
        yield server


@pytest.fixture(scope="session")
def signer(listener):
    """A key and its chain, in PEM. The certificate sends anyone who checks its revocation to the listener."""
    root_key, key = (ec.generate_private_key(ec.SECP256R1()) for _ in range(2))
    root_name, name = (x509.Name.from_rfc4514_string(f"CN={word},O={word}") for word in ("Test root", "Test signer"))
    ocsp = x509.AccessDescription(AuthorityInformationAccessOID.OCSP, x509.UniformResourceIdentifier(listener.url))

    def issued(subject, public_key, *extensions):
        day, now = timedelta(days=1), datetime.now(UTC)
        builder = x509.CertificateBuilder(
            root_name, subject, public_key, x509.random_serial_number(), now - day, now + day
        )
        for extension in (
            x509.SubjectKeyIdentifier.from_public_key(public_key),
            x509.AuthorityKeyIdentifier.from_issuer_public_key(root_key.public_key()),
            *extensions,
        ):
            builder = builder.add_extension(extension, critical=False)
        return builder.sign(root_key, hashes.SHA256()).public_bytes(serialization.Encoding.PEM)

    root = issued(root_name, root_key.public_key(), x509.BasicConstraints(True, None))
    certificate = issued(
        name,
        key.public_key(),
        x509.BasicConstraints(False, None),
        x509.KeyUsage(True, True, *[False] * 7),
        x509.ExtendedKeyUsage([ExtendedKeyUsageOID.EMAIL_PROTECTION]),
        x509.AuthorityInformationAccess([ocsp]),
    )
    pem = key.private_bytes(serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    return SimpleNamespace(key=pem, certificate=certificate, chain=certificate + root)
