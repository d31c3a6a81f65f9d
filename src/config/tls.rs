//! Which servers' certificates are trusted. Nothing is read before the first handshake.

use std::path::PathBuf;
use std::sync::{Arc, Once, OnceLock};

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::{WebPkiSupportedAlgorithms, aws_lc_rs, verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{CertificateError, ClientConfig, DigitallySignedStruct, Error, RootCertStore, SignatureScheme};
use rustls_native_certs::load_certs_from_paths;

use super::Environment;

type Certificates = Vec<CertificateDer<'static>>;

/// The places that the user has named.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct TrustSources {
    /// OpenSSL's variables, which replace the system's store.
    file: Option<PathBuf>,
    folders: Vec<PathBuf>,
    /// Node's variable, which adds to the store. pi's users have set it already.
    extra_file: Option<PathBuf>,
}

impl TrustSources {
    pub fn of(env: &Environment) -> Self {
        let path = |name: &str| env.var(name).map(|path| env.resolve(&env.cwd, path));
        Self {
            file: path("SSL_CERT_FILE"),
            folders: env
                .var("SSL_CERT_DIR")
                .into_iter()
                .flat_map(std::env::split_paths)
                .collect(),
            extra_file: path("NODE_EXTRA_CA_CERTS"),
        }
    }

    fn replaces_system_store(&self) -> bool {
        self.file.is_some() || !self.folders.is_empty()
    }

    /// The bundle files, which nearly always decide and are quick to read.
    fn in_files(&self) -> Certificates {
        let bundle = if self.replaces_system_store() {
            self.file.clone()
        } else {
            openssl_probe::probe().cert_file
        };
        let mut certificates = Vec::new();
        for file in [&bundle, &self.extra_file].into_iter().flatten() {
            let loaded = load_certs_from_paths(Some(file), None);
            if let Some(error) = loaded.errors.first() {
                tracing::warn!("Cannot read all the certificates in {}: {error}", file.display());
            }
            certificates.extend(loaded.certs);
        }
        certificates
    }

    /// The rest: folders of single certificates, or the keychain. A bare container has none, and gets Mozilla's list.
    fn elsewhere(&self) -> Certificates {
        if self.replaces_system_store() {
            let in_folder = |folder: &PathBuf| load_certs_from_paths(None, Some(folder)).certs;
            return self.folders.iter().flat_map(in_folder).collect();
        }
        let of_system = rustls_native_certs::load_native_certs().certs;
        if of_system.is_empty() {
            webpki_root_certs::TLS_SERVER_ROOT_CERTS.to_vec()
        } else {
            of_system
        }
    }
}

/// Has the random generator seeded on another thread, while the first connection is being made.
///
/// Unless it was built with the variable in `.cargo/config.toml`, aws-lc takes some 20 ms for that, once in a process.
pub fn seed_in_background() {
    static STARTED: Once = Once::new();
    STARTED.call_once(|| {
        // If this fails, the handshake meets the same failure and reports it.
        std::thread::spawn(|| aws_lc_rs::default_provider().secure_random.fill(&mut [0]));
    });
}

pub fn client_config(sources: TrustSources) -> ClientConfig {
    let provider = Arc::new(aws_lc_rs::default_provider());
    let verifier = Verifier {
        algorithms: provider.signature_verification_algorithms,
        sources,
        in_files: OnceLock::new(),
        elsewhere: OnceLock::new(),
    };
    let mut config = ClientConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()
        .expect("the default provider supports the default versions")
        .dangerous()
        .with_custom_certificate_verifier(Arc::new(verifier))
        .with_no_client_auth();
    config.alpn_protocols = vec![b"h2".to_vec(), b"http/1.1".to_vec()];
    config
}

/// rustls's own checks, with stores that load when needed and that can hold a server's own certificate.
#[derive(Debug)]
struct Verifier {
    algorithms: WebPkiSupportedAlgorithms,
    sources: TrustSources,
    in_files: OnceLock<Store>,
    elsewhere: OnceLock<Store>,
}

#[derive(Debug)]
struct Store {
    roots: RootCertStore,
    certificates: Certificates,
}

impl Store {
    fn new(certificates: Certificates) -> Self {
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(
            certificates
                .iter()
                .map(|certificate| CertificateDer::from(&**certificate)),
        );
        Self { roots, certificates }
    }
}

/// `openssl req -x509` marks what it makes as an authority. webpki objects to that only after it has checked the dates.
fn is_only_marked_as_authority(error: &Error) -> bool {
    let Error::InvalidCertificate(CertificateError::Other(other)) = error else {
        return false;
    };
    matches!(other.0.downcast_ref(), Some(webpki::Error::CaUsedAsEndEntity))
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        presented: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        server_name: &ServerName<'_>,
        _ocsp_response: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        let parsed = ParsedCertificate::try_from(presented)?;
        let check_against = |store: &Store| {
            let algorithms = self.algorithms.all;
            match verify_server_cert_signed_by_trust_anchor(&parsed, &store.roots, intermediates, now, algorithms) {
                Err(error) if is_only_marked_as_authority(&error) && store.certificates.contains(presented) => Ok(()),
                outcome => outcome,
            }
        };
        let in_files = self.in_files.get_or_init(|| Store::new(self.sources.in_files()));
        if let Err(error) = check_against(in_files) {
            let elsewhere = self.elsewhere.get_or_init(|| Store::new(self.sources.elsewhere()));
            check_against(elsewhere).map_err(|_| error)?;
        }
        verify_server_name(&parsed, server_name)?;
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        verify_tls12_signature(message, certificate, signature, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        verify_tls13_signature(message, certificate, signature, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
