//! Sends a request and reads its server-sent events.

use std::cell::RefCell;
use std::collections::HashMap;
use std::time::Duration;

use bytes::Bytes;
use futures_util::stream::{self, LocalBoxStream};
use futures_util::{StreamExt, TryStreamExt};
use reqwest::header::{AUTHORIZATION, CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue};
use secrecy::ExposeSecret;
use sse_stream::SseByteStream;

use super::{Compat, Decoder, Dialect, Draft, Fault, ProviderError, dialect};
use crate::config::{Credentials, Environment, Settings};
use crate::protocol::json::SurrogateJoiner;
use crate::protocol::{Model, VERSION};

/// Several times what the longest possible reply comes to.
const MAX_STREAM_BYTES: usize = 256 << 20;
const MAX_ERROR_BYTES: usize = 64 << 10;
const CONNECT_TIMEOUT: Duration = Duration::from_secs(30);
/// A connection is used again only if its response is read to the end, which follows the last event at once.
const TRAILER_WAIT: Duration = Duration::from_millis(20);

/// The HTTP clients of a process. Each is built when first needed, since loading TLS roots is slow.
#[derive(Default)]
pub struct Http {
    clients: RefCell<HashMap<ClientKey, reqwest::Client>>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct ClientKey {
    needs_tls: bool,
    proxy: Option<String>,
    no_proxy: Option<String>,
    stall_timeout: Option<Duration>,
}

/// A reply on its way.
pub struct Stream {
    events: SseByteStream<LocalBoxStream<'static, std::io::Result<Bytes>>>,
    decoder: Box<dyn Decoder>,
    joiner: SurrogateJoiner,
}

impl Http {
    pub async fn send(
        &self,
        (env, settings): (&Environment, &Settings),
        model: &Model,
        credentials: &Credentials,
        cache_key: &str,
        body: Bytes,
    ) -> Result<Stream, ProviderError> {
        let (dialect, compat) = (dialect(model), Compat::of(model));
        let url = format!("{}{}", model.base_url.trim_end_matches('/'), dialect.path(model));
        let (proxy, no_proxy) = (proxy_for(&url, env, settings), either_case(env, "no_proxy"));
        let client = self.client(ClientKey {
            needs_tls: is_secure(&url) || proxy.is_some_and(is_secure),
            proxy: proxy.filter(|_| no_proxy != Some("*")).map(String::from),
            no_proxy: no_proxy.map(String::from),
            stall_timeout: settings.stall_timeout(),
        })?;
        let mut headers = headers(dialect, credentials)?;
        headers.extend(
            compat
                .affinity_header()
                .map(HeaderName::from_static)
                .zip(HeaderValue::from_str(cache_key).ok()),
        );

        tracing::debug!(model = %model, bytes = body.len(), "request");
        let sent = client.post(url).headers(headers).body(body).send().await;
        let mut response = sent.map_err(|error| ProviderError::from_network(&error))?;
        let kind = response
            .headers()
            .get(CONTENT_TYPE)
            .and_then(|kind| kind.to_str().ok())
            .unwrap_or_default();
        if !response.status().is_success() || kind.starts_with("application/json") || kind.starts_with("text/html") {
            let mut text = Vec::new();
            while let (Ok(Some(chunk)), ..MAX_ERROR_BYTES) = (response.chunk().await, text.len()) {
                text.extend_from_slice(&chunk);
            }
            let mut error = ProviderError::from_response(
                response.status().as_u16(),
                response.headers(),
                &String::from_utf8_lossy(&text),
            );
            if response.status().as_u16() < 400 || response.status() == 404 {
                error.message += &format!(
                    " (no event stream came from {}; check the base URL)",
                    response.url().path()
                );
            }
            return Err(error);
        }
        let mut received = 0;
        let capped = response
            .bytes_stream()
            .map_err(std::io::Error::other)
            .and_then(move |chunk| {
                received += chunk.len();
                std::future::ready(if received > MAX_STREAM_BYTES {
                    Err(std::io::Error::other("the reply has no end"))
                } else {
                    Ok(chunk)
                })
            });
        // Some servers leave out the blank line that ends their last event.
        let closed = capped.chain(stream::iter([Ok(Bytes::from_static(b"\n\n"))]));
        Ok(Stream {
            events: SseByteStream::new(closed.boxed_local()),
            decoder: dialect.decoder(&compat),
            joiner: SurrogateJoiner::default(),
        })
    }

    fn client(&self, key: ClientKey) -> Result<reqwest::Client, ProviderError> {
        if let Some(client) = self.clients.borrow().get(&key) {
            return Ok(client.clone());
        }
        // A redirect could carry the key to another host.
        let mut builder = reqwest::Client::builder()
            .redirect(reqwest::redirect::Policy::none())
            .no_proxy();
        builder = builder
            .user_agent(format!("rang/{VERSION}"))
            .connect_timeout(CONNECT_TIMEOUT);
        if !key.needs_tls {
            builder = builder.tls_certs_only([]);
        }
        if let Some(timeout) = key.stall_timeout {
            builder = builder.read_timeout(timeout);
        }
        if let Some(url) = &key.proxy {
            let proxy = reqwest::Proxy::all(url).map_err(|_| {
                Fault::Permanent.because("The proxy in httpProxy, HTTP_PROXY or HTTPS_PROXY is not a valid URL")
            })?;
            builder = builder.proxy(proxy.no_proxy(key.no_proxy.as_deref().and_then(reqwest::NoProxy::from_string)));
        }
        let client = builder.build().map_err(|error| ProviderError::from_network(&error))?;
        self.clients.borrow_mut().insert(key, client.clone());
        Ok(client)
    }
}

fn is_secure(url: &str) -> bool {
    url.get(..6).is_some_and(|scheme| scheme.eq_ignore_ascii_case("https:"))
}

fn either_case<'a>(env: &'a Environment, name: &str) -> Option<&'a str> {
    env.var(name).or_else(|| env.var(&name.to_uppercase()))
}

/// As in pi, the setting stands in for a variable that is not set.
fn proxy_for<'a>(url: &str, env: &'a Environment, settings: &'a Settings) -> Option<&'a str> {
    let setting = settings
        .http_proxy
        .as_deref()
        .map(str::trim)
        .filter(|proxy| !proxy.is_empty());
    let secure = either_case(env, "https_proxy").or(setting).filter(|_| is_secure(url));
    let any = either_case(env, "all_proxy").filter(|proxy| proxy.starts_with("http"));
    secure.or(either_case(env, "http_proxy")).or(setting).or(any)
}

fn headers(dialect: &dyn Dialect, credentials: &Credentials) -> Result<HeaderMap, ProviderError> {
    let mut headers = HeaderMap::new();
    let mut set = |name: &str, value: &str| {
        let invalid =
            || Fault::Permanent.because(format!("The header {name} holds characters that HTTP does not allow"));
        let mut value = HeaderValue::from_str(value).map_err(|_| invalid())?;
        value.set_sensitive(true);
        headers.insert(HeaderName::try_from(name).map_err(|_| invalid())?, value);
        Ok::<_, ProviderError>(())
    };
    set(CONTENT_TYPE.as_str(), "application/json")?;
    dialect
        .fixed_headers()
        .iter()
        .try_for_each(|(name, value)| set(name, value))?;
    if let Some(key) = credentials.key.as_ref().map(ExposeSecret::expose_secret) {
        match dialect.key_header().filter(|_| !credentials.bearer) {
            Some(name) => set(name, key)?,
            None => set(AUTHORIZATION.as_str(), &format!("Bearer {key}"))?,
        }
    }
    credentials
        .headers
        .iter()
        .try_for_each(|(name, value)| set(name, value.expose_secret()))?;
    Ok(headers)
}

impl Stream {
    /// Decodes one more event into `draft`. False once the reply is whole.
    pub async fn advance(&mut self, draft: &mut Draft<'_>) -> Result<bool, ProviderError> {
        let is_over = match self.events.next().await {
            Some(Ok(event)) => match event.data.filter(|data| !data.trim().is_empty()) {
                Some(mut data) => {
                    self.joiner.mend(&mut data);
                    self.decoder.event(&data, draft)?
                }
                None => false,
            },
            Some(Err(error)) => return Err(ProviderError::from_network(&error)),
            None if self.decoder.may_end() => true,
            None => return Err(Fault::Transient.because("The provider's stream ended before the reply was complete")),
        };
        if is_over {
            draft.complete();
            let _ = tokio::time::timeout(TRAILER_WAIT, async { while self.events.next().await.is_some() {} }).await;
        }
        Ok(!is_over)
    }
}
