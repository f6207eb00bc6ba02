//! Whom to trust, and who we are. The receiver's certificate and name are always verified.

use std::io;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName};
use rustls::{ClientConfig, ClientConnection, RootCertStore};

use crate::Settings;

pub(super) struct Tls {
    config: Arc<ClientConfig>,
    name: ServerName<'static>,
}

impl Tls {
    pub fn new(settings: &Settings, host: &str) -> Result<Self> {
        #[expect(deprecated, reason = "ring lacks post-quantum key exchange, but builds quickly")]
        let provider = rustls::crypto::ring::default_provider();
        let builder = ClientConfig::builder_with_provider(provider.into())
            .with_safe_default_protocol_versions()?
            .with_root_certificates(roots(settings.ca_file.as_deref())?);
        let config = match settings.cert_file.as_ref().zip(settings.key_file.as_ref()) {
            None => builder.with_no_client_auth(),
            Some((cert_file, key_file)) => {
                let key = PrivateKeyDer::from_pem_file(key_file)
                    .with_context(|| format!("cannot read a key from {}", key_file.display()))?;
                builder
                    .with_client_auth_cert(certificates(cert_file)?, key)
                    .context("cannot use cert_file with key_file")?
            }
        };
        let name = ServerName::try_from(host.to_owned())
            .with_context(|| format!("no certificate can name {host}"))?;
        Ok(Self { config: config.into(), name })
    }

    pub fn session(&self) -> io::Result<ClientConnection> {
        ClientConnection::new(self.config.clone(), self.name.clone()).map_err(io::Error::other)
    }
}

fn roots(ca_file: Option<&Path>) -> Result<RootCertStore> {
    let mut roots = RootCertStore::empty();
    if let Some(path) = ca_file {
        let added = certificates(path)?.into_iter().try_for_each(|root| roots.add(root));
        added.with_context(|| format!("cannot trust {}", path.display()))?;
    } else {
        roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
        ensure!(!roots.is_empty(), "the system has no root certificates, so set ca_file");
    }
    Ok(roots)
}

fn certificates(path: &Path) -> Result<Vec<CertificateDer<'static>>> {
    let certificates: Vec<_> = CertificateDer::pem_file_iter(path)
        .and_then(Iterator::collect)
        .with_context(|| format!("cannot read certificates from {}", path.display()))?;
    ensure!(!certificates.is_empty(), "{} holds no certificate in PEM form", path.display());
    Ok(certificates)
}
