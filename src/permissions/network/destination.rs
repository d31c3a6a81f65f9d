//! A host and a port, in the one spelling that rules are matched against.

use std::fmt;
use std::net::{IpAddr, SocketAddr};

use reqwest::Url;

#[derive(Debug, Clone, PartialEq)]
pub(super) struct Destination {
    /// A name in lower case without a final dot, or an address without brackets.
    pub host: String,
    pub port: u16,
}

impl Destination {
    /// `None` if the URL has no host that could exist. An approval of a host called `*` would cover every other.
    pub fn of_url(url: &Url) -> Option<Self> {
        let port = url.port_or_known_default()?;
        let host = url.host_str()?.trim_matches(['[', ']']).trim_end_matches('.');
        if let Ok(ip) = host.parse() {
            return Some(Self::of_address(SocketAddr::new(ip, port)));
        }
        let is_allowed = |character: char| character.is_ascii_alphanumeric() || "-_.".contains(character);
        if host.is_empty() || !host.chars().all(is_allowed) {
            return None;
        }
        Some(Self {
            host: host.to_ascii_lowercase(),
            port,
        })
    }

    pub fn of_address(address: SocketAddr) -> Self {
        Self {
            host: address.ip().to_canonical().to_string(),
            port: address.port(),
        }
    }

    pub fn ip(&self) -> Option<IpAddr> {
        self.host.parse().ok()
    }

    /// A connection to the unspecified address goes to loopback too.
    pub fn is_loopback(&self) -> bool {
        match self.ip() {
            Some(ip) => ip.is_loopback() || ip.is_unspecified(),
            None => self.host == "localhost",
        }
    }
}

impl fmt::Display for Destination {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self.ip() {
            Some(ip) => SocketAddr::new(ip, self.port).fmt(formatter),
            None => write!(formatter, "{}:{}", self.host, self.port),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Destination;

    #[test]
    fn a_host_has_one_spelling() {
        for (url, expected) in [
            ("https://Example.TEST./a", Some("example.test:443")),
            ("http://user:word@a.test:81", Some("a.test:81")),
            ("http://0xc0.0.2.7", Some("192.0.2.7:80")),
            ("http://[::ffff:192.0.2.7]", Some("192.0.2.7:80")),
            ("http://[2001:DB8:0::1]:8", Some("[2001:db8::1]:8")),
            ("http://*/", None),
        ] {
            let destination = Destination::of_url(&url.parse().unwrap());
            assert_eq!(destination.map(|found| found.to_string()).as_deref(), expected, "{url}");
        }
    }
}
