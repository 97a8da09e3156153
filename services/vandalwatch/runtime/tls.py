"""TLS for servers and channels. A renewed certificate is used from the next connection on."""

import ssl
from pathlib import Path

import grpc

from vandalwatch.domain.errors import SetupError
from vandalwatch.runtime.settings import Settings
from vandalwatch.runtime.watched import Watched


def server_credentials(settings: Settings) -> grpc.ServerCredentials | None:
    if settings.tls_cert is None and settings.tls_key is None:
        return None
    if settings.tls_cert is None or settings.tls_key is None:
        raise SetupError("TLS needs both VANDALWATCH_TLS_CERT and VANDALWATCH_TLS_KEY")
    pair = Watched(_read_pair, settings.tls_cert, settings.tls_key)
    return grpc.dynamic_ssl_server_credentials(pair.value(), pair.value)


def https_context(settings: Settings) -> ssl.SSLContext | None:
    if settings.tls_cert is None or settings.tls_key is None:
        return None
    current = Watched(_read_context, settings.tls_cert, settings.tls_key)
    context = current.value()
    context.sni_callback = lambda connection, *_: setattr(connection, "context", current.value())
    return context


def channel_credentials(settings: Settings) -> grpc.ChannelCredentials | None:
    if settings.tls_ca:
        return grpc.ssl_channel_credentials(Watched(_read_authorities, settings.tls_ca).value())
    return grpc.ssl_channel_credentials() if settings.tls or settings.tls_cert else None


def _read_pair(certificate: Path, key: Path) -> grpc.ServerCertificateConfiguration:
    _read_context(certificate, key)  # gRPC would only fail each handshake, and not say why.
    return grpc.ssl_server_certificate_configuration([(key.read_bytes(), certificate.read_bytes())])


def _read_context(certificate: Path, key: Path) -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    try:
        context.load_cert_chain(certificate, key, password="")
    except ssl.SSLError as error:
        raise SetupError(f"{certificate} and {key} are not a certificate and its plain key in PEM") from error
    return context


def _read_authorities(path: Path) -> bytes:
    try:
        ssl.create_default_context(cafile=path)
    except ssl.SSLError as error:
        raise SetupError(f"{path} holds no certificate in PEM") from error
    return path.read_bytes()
