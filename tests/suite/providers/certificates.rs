//! Servers whose certificates come from a company's authority, or from themselves.

use std::io::Write;
use std::net::TcpListener;
use std::sync::Arc;

use rcgen::{BasicConstraints, Certificate, CertificateParams, IsCa, Issuer, KeyPair};
use rustls::pki_types::PrivateKeyDer;
use rustls::{ServerConfig, ServerConnection, StreamOwned};

use super::*;

fn params(name: &str, is_authority: bool) -> CertificateParams {
    let mut params = CertificateParams::new([name.to_owned()]).unwrap();
    params.distinguished_name.push(rcgen::DnType::CommonName, name);
    if is_authority {
        params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    }
    params
}

/// A rig whose model is behind this certificate.
fn behind(certificate: &Certificate, key: &KeyPair) -> Rig {
    let key = PrivateKeyDer::try_from(key.serialize_der()).unwrap();
    let builder = ServerConfig::builder_with_provider(rustls::crypto::aws_lc_rs::default_provider().into());
    let config = builder
        .with_safe_default_protocol_versions()
        .unwrap()
        .with_no_client_auth();
    let config = Arc::new(config.with_single_cert(vec![certificate.der().clone()], key).unwrap());
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("https://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for connection in listener.incoming().flatten() {
            let mut stream = StreamOwned::new(ServerConnection::new(config.clone()).unwrap(), connection);
            if let Some(request) = receive(&mut stream) {
                stream.write_all(&response(&request, &text("Trusted."), 1)).unwrap();
            }
        }
    });
    let rig = Rig::new([]);
    let models = rig.agent_dir.join("models.json");
    rig.put(&models, rig.get(&models).replace(&rig.model.url, &url));
    rig
}

/// Whether rang talks to the server when `variable` names a place that holds `trusted`.
fn is_accepted(rig: &mut Rig, variable: &str, trusted: &Certificate) -> bool {
    let file = rig.put("../trusted/one.pem", trusted.pem());
    let place = if variable == "SSL_CERT_DIR" {
        file.parent().unwrap()
    } else {
        &file
    };
    rig.env.insert(variable.into(), place.display().to_string());
    let finished = rig.run(&["-p", "go"], "");
    rig.env.remove(variable);
    if finished.status != 0 {
        assert_contains(&finished.stderr, "invalid peer certificate");
    }
    finished.stdout == "Trusted.\n"
}

#[test]
fn an_authority_that_the_user_names_is_trusted_and_no_other() {
    let [authority_key, stranger_key, server_key] = [(); 3].map(|()| KeyPair::generate().unwrap());
    let authority = params("authority", true).self_signed(&authority_key).unwrap();
    let stranger = params("authority", true).self_signed(&stranger_key).unwrap();
    let issuer = Issuer::new(params("authority", true), authority_key);
    let mut rig = behind(
        &params("127.0.0.1", false).signed_by(&server_key, &issuer).unwrap(),
        &server_key,
    );
    for variable in ["NODE_EXTRA_CA_CERTS", "SSL_CERT_FILE", "SSL_CERT_DIR"] {
        assert!(is_accepted(&mut rig, variable, &authority), "{variable}");
        assert!(!is_accepted(&mut rig, variable, &stranger), "{variable}");
    }
}

#[test]
fn an_authority_may_sign_with_p521() {
    let authority_key = KeyPair::generate_for(&rcgen::PKCS_ECDSA_P521_SHA512).unwrap();
    let authority = params("authority", true).self_signed(&authority_key).unwrap();
    let issuer = Issuer::new(params("authority", true), authority_key);
    let server_key = KeyPair::generate().unwrap();
    let certificate = params("127.0.0.1", false).signed_by(&server_key, &issuer).unwrap();
    let mut rig = behind(&certificate, &server_key);
    assert!(is_accepted(&mut rig, "NODE_EXTRA_CA_CERTS", &authority));
}

#[test]
fn a_self_signed_certificate_is_trusted_only_if_named_current_and_for_this_host() {
    let key = KeyPair::generate().unwrap();
    let other = params("127.0.0.1", true)
        .self_signed(&KeyPair::generate().unwrap())
        .unwrap();
    let mut expired = params("127.0.0.1", true);
    expired.not_after = rcgen::date_time_ymd(2020, 1, 1);
    for (params, expected) in [
        (params("127.0.0.1", true), true),
        (params("127.0.0.1", false), true),
        (params("elsewhere.test", true), false),
        (expired, false),
    ] {
        let certificate = params.self_signed(&key).unwrap();
        let mut rig = behind(&certificate, &key);
        assert_eq!(is_accepted(&mut rig, "NODE_EXTRA_CA_CERTS", &certificate), expected);
        assert!(!is_accepted(&mut rig, "NODE_EXTRA_CA_CERTS", &other));
    }
}
