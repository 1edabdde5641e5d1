import ssl

import pytest
import trustme
import typer

import hotfire
from hotfire.cli.tls import tls_files
from hotfire.client import LinkError
from tests.serving import Server, wait_for
from tests.web.clients import bearer, sign_in, stranger


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder, authority = tmp_path_factory.mktemp("tls"), trustme.CA()
    issued = authority.issue_cert("stand.example", "*.pad.example", "127.0.0.1")
    authority.cert_pem.write_to_path(folder / "ca.pem")
    authority.private_key_pem.write_to_path(folder / "other.key")
    issued.cert_chain_pems[0].write_to_path(folder / "cert.pem")
    issued.private_key_pem.write_to_path(folder / "cert.key")
    issued.private_key_and_cert_chain_pem.write_to_path(folder / "both.pem")
    return folder


@pytest.mark.parametrize(
    ("certificate", "key", "words"),
    [
        (None, "cert.key", "--tls-key needs --tls-cert"),
        ("absent.pem", None, "absent.pem is not a file"),
        ("cert.key", "cert.pem", "cert.key is not a PEM certificate"),
        ("cert.pem", None, "cert.pem holds no usable private key"),
        ("cert.pem", "other.key", "other.key holds no usable private key"),
    ],
)
def test_files_that_cannot_work_are_named(files, capsys, certificate, key, words):
    with pytest.raises(typer.Exit):
        tls_files(certificate and files / certificate, key and files / key)
    assert words in capsys.readouterr().err


def test_one_file_may_hold_both(files):
    assert tls_files(files / "both.pem", None) == (str(files / "both.pem"),) * 2


def test_a_stand_under_tls(plain_example, files, tmp_path):
    key = tmp_path / "cert.key"
    key.write_bytes((files / "cert.key").read_bytes())
    options = ["--tls-cert", files / "cert.pem", "--tls-key", key]
    with (
        Server(plain_example, tmp_path, accounts={"control": "operator"}, options=options) as server,
        stranger(server, verify=ssl.create_default_context(cafile=files / "ca.pem")) as client,
    ):
        assert server.url.startswith("https://127.0.0.1:")
        assert "Secure" in sign_in(client, "control").headers["set-cookie"].split("; ")
        for host, scheme, status in [
            ("stand.example", "https", 200),
            ("stand.example", "http", 403),
            ("a.pad.example:3000", "https", 200),
            ("a.b.pad.example", "https", 400),
            ("other.example", "https", 400),
        ]:
            headers = bearer(server, "control") | {"host": host, "origin": f"{scheme}://{host}"}
            assert client.get("/api/session", headers=headers).status_code == status

        key.unlink()
        web = server.child("web")
        web.kill()
        wait_for(lambda: server.child("web").pid != web.pid)
        assert client.get("/api/session").json()["name"] == "control"

        with pytest.raises(LinkError, match="CERTIFICATE_VERIFY_FAILED"):
            hotfire.connect(server.url, server.tokens["control"])
        with hotfire.connect(server.url, server.tokens["control"], ca=files / "ca.pem") as stand:
            assert next(stand.stream()).time_ns > 0
