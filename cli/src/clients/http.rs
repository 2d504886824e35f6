//! HTTP with the system's TLS library and root certificates.

use std::time::Duration;
use ureq::tls::{RootCerts, TlsConfig, TlsProvider};

/// Follows no redirect, and returns an error status as a response.
pub fn create_agent(timeout: Duration, proxy: Option<ureq::Proxy>) -> ureq::Agent {
    let tls = TlsConfig::builder().provider(TlsProvider::NativeTls).root_certs(RootCerts::PlatformVerifier).build();
    let config = ureq::Agent::config_builder().tls_config(tls).timeout_global(Some(timeout)).proxy(proxy);
    config.http_status_as_error(false).max_redirects(0).build().into()
}
