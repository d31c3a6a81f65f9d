//! Reads what a command asks of the proxy, and writes it again for the next hop.

use std::io;

use reqwest::Url;
use tokio::io::{AsyncBufRead, AsyncBufReadExt, AsyncReadExt, AsyncWrite, AsyncWriteExt};

use super::Purpose;
use super::destination::Destination;

const MAX_HEAD_BYTES: u64 = 64 << 10;
const MAX_HEADERS: usize = 128;

/// Headers that concern only the way to this proxy, or that are written anew.
const NOT_FORWARDED: [&str; 7] = [
    "host",
    "connection",
    "keep-alive",
    "proxy-connection",
    "proxy-authorization",
    "content-length",
    "transfer-encoding",
];

pub(super) struct Request {
    pub destination: Destination,
    method: String,
    url: Url,
    /// The lines of the headers that go on as they came.
    headers: Vec<u8>,
    body: Body,
}

enum Body {
    None,
    Sized(u64),
    Chunked,
}

impl Request {
    pub async fn read(client: &mut (impl AsyncBufRead + Unpin)) -> io::Result<Self> {
        let head = read_head(client).await?;
        let mut headers = [httparse::EMPTY_HEADER; MAX_HEADERS];
        let mut parsed = httparse::Request::new(&mut headers);
        parsed.parse(&head).map_err(io::Error::other)?;
        let method = parsed.method.unwrap_or_default();
        let target = parsed.path.unwrap_or_default();
        let url = match method {
            "CONNECT" => Url::parse(&format!("https://{target}")),
            _ => Url::parse(target),
        };
        let url = url.map_err(|_| io::Error::other("its target is not a full URL"))?;
        if method != "CONNECT" && url.scheme() != "http" {
            return Err(io::Error::other("anything but plain HTTP needs CONNECT"));
        }
        let mut request = Self {
            destination: Destination::of_url(&url).ok_or_else(|| io::Error::other("its host is not valid"))?,
            method: method.into(),
            url,
            headers: Vec::new(),
            body: Body::None,
        };
        for header in parsed.headers.iter() {
            request.add_header(header)?;
        }
        Ok(request)
    }

    fn add_header(&mut self, header: &httparse::Header) -> io::Result<()> {
        let name = header.name.to_ascii_lowercase();
        if name == "transfer-encoding" {
            self.body = Body::Chunked;
        } else if name == "content-length" {
            let length = String::from_utf8_lossy(header.value).trim().parse();
            self.body = Body::Sized(length.map_err(io::Error::other)?);
        }
        if !NOT_FORWARDED.contains(&name.as_str()) {
            self.headers
                .extend([header.name.as_bytes(), b": ", header.value, b"\r\n"].concat());
        }
        Ok(())
    }

    pub fn is_tunnel(&self) -> bool {
        self.method == "CONNECT"
    }

    pub fn url(&self) -> &Url {
        &self.url
    }

    pub fn purpose(&self) -> Purpose {
        // npm's audit and git's fetch are reads that are sent as POST.
        let path = self.url.path();
        let is_query = path.contains("/-/npm/v1/security/") || path.ends_with("/git-upload-pack");
        match self.method.as_str() {
            "CONNECT" | "GET" | "HEAD" => Purpose::Fetch,
            "POST" if is_query => Purpose::Fetch,
            _ => Purpose::Upload,
        }
    }

    /// The head for the host itself, or for an upstream proxy, which gets the full URL and `proxy_headers`.
    pub fn head(&self, proxy_headers: Option<&str>) -> Vec<u8> {
        let authority = self.destination.to_string();
        let authority = authority.strip_suffix(":80").unwrap_or(&authority);
        let mut target = self.url.path().to_owned();
        if let Some(query) = self.url.query() {
            target = format!("{target}?{query}");
        }
        if proxy_headers.is_some() {
            target = format!("http://{authority}{target}");
        }
        // One request to a connection, since the next may be for another host.
        let mut head = format!(
            "{} {target} HTTP/1.1\r\nHost: {authority}\r\nConnection: close\r\n",
            self.method
        );
        head += proxy_headers.unwrap_or_default();
        match self.body {
            Body::None => {}
            Body::Sized(length) => head += &format!("Content-Length: {length}\r\n"),
            Body::Chunked => head += "Transfer-Encoding: chunked\r\n",
        }
        [head.as_bytes(), &self.headers, b"\r\n"].concat()
    }

    /// Copies the body and nothing after it, which an upstream proxy would take for a request of its own.
    pub async fn copy_body(
        &self,
        client: &mut (impl AsyncBufRead + Unpin),
        server: &mut (impl AsyncWrite + Unpin),
    ) -> io::Result<()> {
        match self.body {
            Body::None => {}
            Body::Sized(length) => {
                tokio::io::copy(&mut client.take(length), server).await?;
            }
            Body::Chunked => copy_chunks(client, server).await?,
        }
        server.flush().await
    }
}

async fn copy_chunks(
    client: &mut (impl AsyncBufRead + Unpin),
    server: &mut (impl AsyncWrite + Unpin),
) -> io::Result<()> {
    loop {
        let mut line = Vec::new();
        client.take(MAX_HEAD_BYTES).read_until(b'\n', &mut line).await?;
        let Ok(httparse::Status::Complete((_, size))) = httparse::parse_chunk_size(&line) else {
            return Err(io::Error::other("a chunk has no size"));
        };
        if size == 0 {
            return server.write_all(b"0\r\n\r\n").await;
        }
        server.write_all(format!("{size:x}\r\n").as_bytes()).await?;
        tokio::io::copy(&mut client.take(size), server).await?;
        client.read_exact(&mut [0; 2]).await?;
        server.write_all(b"\r\n").await?;
    }
}

/// Copies any interim responses and the head of the final one, which tells the client not to use the connection again.
pub(super) async fn copy_response_head(
    server: &mut (impl AsyncBufRead + Unpin),
    client: &mut (impl AsyncWrite + Unpin),
) -> io::Result<()> {
    let mut head = read_head(server).await?;
    while status_of(&head).starts_with('1') {
        client.write_all(&head).await?;
        head = read_head(server).await?;
    }
    let mut rewritten = Vec::new();
    for line in head.split_inclusive(|byte| *byte == b'\n') {
        let text = String::from_utf8_lossy(line).to_ascii_lowercase();
        if text.trim().is_empty() {
            rewritten.extend(b"Connection: close\r\n\r\n");
        } else if !text.starts_with("connection:") && !text.starts_with("proxy-connection:") {
            rewritten.extend(line);
        }
    }
    client.write_all(&rewritten).await
}

pub(super) fn status_of(response_head: &[u8]) -> String {
    let text = String::from_utf8_lossy(response_head);
    text.split_whitespace().nth(1).unwrap_or_default().to_owned()
}

/// The lines of a request or a response up to the first empty one.
pub(super) async fn read_head(stream: &mut (impl AsyncBufRead + Unpin)) -> io::Result<Vec<u8>> {
    let mut limited = stream.take(MAX_HEAD_BYTES);
    let mut head = Vec::new();
    while !head.ends_with(b"\n\r\n") && !head.ends_with(b"\n\n") {
        if limited.read_until(b'\n', &mut head).await? == 0 {
            return Err(io::Error::other("its head is cut off or too long"));
        }
    }
    Ok(head)
}
