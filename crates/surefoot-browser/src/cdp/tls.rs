//! TLS to a hosted browser. It trusts the system's certificates, or those in `SSL_CERT_FILE` and `SSL_CERT_DIR`.

use std::io;
use std::sync::Arc;

use tokio::net::TcpStream;
use tokio_rustls::TlsConnector;
use tokio_rustls::client::TlsStream;
use tokio_rustls::rustls::crypto::ring;
use tokio_rustls::rustls::pki_types::ServerName;
use tokio_rustls::rustls::{ClientConfig, RootCertStore};
use tokio_util::either::Either;
use url::Url;

pub type Stream = Either<TcpStream, Box<TlsStream<TcpStream>>>;

pub fn is_asked_by(url: &Url) -> bool {
    matches!(url.scheme(), "https" | "wss")
}

/// Leaves the stream as it is for `http` and `ws`.
// ring has no post-quantum key exchange, but the provider that has one takes minutes to build.
#[allow(deprecated)]
pub async fn secure(stream: TcpStream, url: &Url) -> io::Result<Stream> {
    if !is_asked_by(url) {
        return Ok(Either::Left(stream));
    }
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(tokio::task::spawn_blocking(rustls_native_certs::load_native_certs).await?.certs);
    let config = ClientConfig::builder_with_provider(Arc::new(ring::default_provider()))
        .with_safe_default_protocol_versions()
        .map_err(io::Error::other)?
        .with_root_certificates(roots)
        .with_no_client_auth();
    let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
    let name = ServerName::try_from(host.to_owned()).map_err(io::Error::other)?;
    Ok(Either::Right(Box::new(TlsConnector::from(Arc::new(config)).connect(name, stream).await?)))
}
