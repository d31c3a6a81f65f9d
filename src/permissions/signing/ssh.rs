//! A relay to the user's SSH agent that lets a command sign data, but not log in anywhere or change the agent's keys.

use std::io;
use std::path::PathBuf;

use tempfile::TempDir;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{UnixListener, UnixStream};
use tokio_util::task::AbortOnDropHandle;

use crate::config::Environment;

const FAILURE: u8 = 5;
const REQUEST_IDENTITIES: u8 = 11;
const SIGN_REQUEST: u8 = 13;
/// What `ssh-keygen -Y sign` puts before the data, so that its signature cannot pass for a login's.
const SIGNATURE_PREAMBLE: &[u8] = b"SSHSIG";
/// OpenSSH's own limit.
const MAX_MESSAGE_BYTES: u32 = 256 << 10;

/// It stops when it is dropped.
pub(super) struct SshRelay {
    folder: TempDir,
    _listening: AbortOnDropHandle<()>,
}

impl SshRelay {
    /// `agent` is the socket of the user's agent.
    pub fn start(env: &Environment, agent: PathBuf) -> io::Result<Self> {
        let folder = super::private_temp_dir(env)?;
        let listener = UnixListener::bind(folder.path().join("socket"))?;
        let listening = tokio::spawn(listen(listener, agent));
        Ok(Self {
            folder,
            _listening: AbortOnDropHandle::new(listening),
        })
    }

    pub fn socket(&self) -> PathBuf {
        self.folder.path().join("socket")
    }
}

async fn listen(listener: UnixListener, agent: PathBuf) {
    while let Ok((command, _)) = listener.accept().await {
        tokio::spawn(relay(command, agent.clone()));
    }
}

/// Ends with an error when either side hangs up.
async fn relay(mut command: UnixStream, agent: PathBuf) -> io::Result<()> {
    let mut agent = UnixStream::connect(agent).await?;
    loop {
        let request = read_message(&mut command).await?;
        let mut reply = vec![FAILURE];
        if is_allowed(&request) {
            write_message(&mut agent, &request).await?;
            reply = read_message(&mut agent).await?;
        }
        write_message(&mut command, &reply).await?;
    }
}

fn is_allowed(request: &[u8]) -> bool {
    match request {
        [REQUEST_IDENTITIES] => true,
        [SIGN_REQUEST, fields @ ..] => data_to_sign(fields).is_some_and(|data| data.starts_with(SIGNATURE_PREAMBLE)),
        _ => false,
    }
}

fn data_to_sign(fields: &[u8]) -> Option<&[u8]> {
    let (_key, rest) = split_field(fields)?;
    let (data, _flags) = split_field(rest)?;
    Some(data)
}

/// A field is its length in four bytes, and then that many bytes.
fn split_field(bytes: &[u8]) -> Option<(&[u8], &[u8])> {
    let (length, rest) = bytes.split_first_chunk()?;
    rest.split_at_checked(u32::from_be_bytes(*length) as usize)
}

async fn read_message(stream: &mut UnixStream) -> io::Result<Vec<u8>> {
    let length = stream.read_u32().await?;
    if length > MAX_MESSAGE_BYTES {
        return Err(io::ErrorKind::InvalidData.into());
    }
    let mut message = vec![0; length as usize];
    stream.read_exact(&mut message).await?;
    Ok(message)
}

async fn write_message(stream: &mut UnixStream, message: &[u8]) -> io::Result<()> {
    stream.write_u32(message.len() as u32).await?;
    stream.write_all(message).await
}
