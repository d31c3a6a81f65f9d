//! Which proxy a request goes through.

use reqwest::Url;

use super::Environment;

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Proxy {
    pub url: String,
    /// The hosts and networks that are reached directly, in the form that reqwest reads.
    pub exceptions: String,
}

impl Proxy {
    /// As in pi, the setting stands in for a variable that is not set.
    pub fn for_url(target: &Url, env: &Environment, setting: Option<&str>) -> Option<Self> {
        let variable = |name: &str| env.var(name).or_else(|| env.var(&name.to_uppercase()));
        let setting = setting.map(str::trim).filter(|url| !url.is_empty());
        let for_tls = if target.scheme() == "https" {
            variable("https_proxy").or(setting)
        } else {
            None
        };
        // ALL_PROXY is often a SOCKS proxy that is meant for other programs.
        let for_all = variable("all_proxy").filter(|url| !url.starts_with("socks"));
        let url = for_tls.or(variable("http_proxy")).or(setting).or(for_all)?;

        let exceptions = exceptions(variable("no_proxy").unwrap_or_default(), target.port_or_known_default());
        if exceptions.iter().any(|host| host == "*") {
            return None;
        }
        Some(Self {
            url: url.to_owned(),
            exceptions: exceptions.join(","),
        })
    }

    /// Every proxy that the user has named, for whatever kind of request.
    pub fn all_urls(env: &Environment, setting: Option<&str>) -> Vec<String> {
        let mut urls = Vec::from_iter(setting.map(|url| url.trim().to_owned()));
        for name in ["http_proxy", "https_proxy", "all_proxy"] {
            urls.extend(env.var(name).map(String::from));
            urls.extend(env.var(&name.to_uppercase()).map(String::from));
        }
        urls
    }

    /// The error says why this proxy cannot be used.
    pub fn to_reqwest(&self) -> Result<reqwest::Proxy, String> {
        // The URL can hold a password, so it is not quoted.
        let refusal = |problem: &str| format!("The proxy in httpProxy, HTTP_PROXY or HTTPS_PROXY {problem}");
        if self.url.starts_with("socks") {
            return Err(refusal(
                "is a SOCKS proxy, and rang supports only HTTP and HTTPS proxies",
            ));
        }
        let proxy = reqwest::Proxy::all(&self.url).map_err(|_| refusal("is not a valid URL"))?;
        Ok(proxy.no_proxy(reqwest::NoProxy::from_string(&self.exceptions)))
    }
}

/// The entries of a `NO_PROXY` list that apply to `port`, without their ports, brackets and leading wildcards.
fn exceptions(list: &str, port: Option<u16>) -> Vec<String> {
    let mut hosts = Vec::new();
    for entry in list
        .split([',', ';', ' ', '\t', '\n'])
        .filter(|entry| !entry.is_empty())
    {
        let (host, own_port) = match entry.rsplit_once(':') {
            // The colons of a bare IPv6 address introduce no port.
            Some((host, port)) if host.ends_with(']') || !host.contains(':') => (host, port.parse().ok()),
            _ => (entry, None),
        };
        if own_port.is_some() && own_port != port {
            continue;
        }
        let host = host.trim_matches(['[', ']']);
        let domain = host.strip_prefix('*').filter(|domain| !domain.is_empty());
        hosts.push(domain.unwrap_or(host).to_lowercase());
    }
    hosts
}

#[cfg(test)]
mod tests {
    use super::exceptions;

    #[test]
    fn exceptions_are_read_as_people_write_them() {
        for (list, expected) in [
            ("a.test, b.test", "a.test,b.test"),
            ("a.test B.test;c.test", "a.test,b.test,c.test"),
            ("a.test:443,b.test:8080", "a.test"),
            ("*.corp.test,.lan,10.0.0.0/8", ".corp.test,.lan,10.0.0.0/8"),
            ("::1,[::2],[::3]:443,[::4]:80", "::1,::2,::3"),
            ("a.test,*", "a.test,*"),
        ] {
            assert_eq!(exceptions(list, Some(443)).join(","), expected, "{list}");
        }
    }
}
