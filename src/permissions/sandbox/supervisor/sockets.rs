//! Judges where a command connects, and where it sends datagrams.

use std::mem::offset_of;
use std::net::{IpAddr, SocketAddr};
use std::os::fd::{AsRawFd, OwnedFd};

use libc::c_int;
use rustix::fs::OFlags;
use rustix::io::Errno;
use rustix::net::{Shutdown, SocketType, ipproto};

use super::caller::Caller;
use super::{ASK_UNCONFINED, Outcome, Supervisor, checked};
use crate::permissions::monitor::Denial;
use crate::permissions::network::{DNS_PORT, DirectConnection, flag_for_host};

const MAX_DATAGRAM_BYTES: usize = 64 << 10;
/// The kernel's limit on the parts of a message, and on the messages of a call.
const MAX_PARTS: usize = 1024;

/// A socket address, copied from the caller.
#[derive(Clone)]
struct Address(Vec<u8>);

/// Where a datagram or a connection may go.
enum Route {
    /// Wherever the kernel lets it, as the network rules have no say.
    Local,
    Network(Address),
    Proxy(SocketAddr),
}

impl Address {
    fn read(caller: &Caller, pointer: u64, length: c_int) -> Result<Self, Errno> {
        let length = usize::try_from(length).map_err(|_| Errno::INVAL)?;
        let length = length.min(size_of::<libc::sockaddr_storage>());
        Ok(Self(caller.read(pointer, length)?))
    }

    fn field<const LENGTH: usize>(&self, offset: usize) -> Result<[u8; LENGTH], Errno> {
        let bytes = self.0.get(offset..offset + LENGTH).ok_or(Errno::INVAL)?;
        bytes.try_into().map_err(|_| Errno::INVAL)
    }

    fn family(&self) -> Result<c_int, Errno> {
        Ok(u16::from_ne_bytes(self.field(0)?).into())
    }

    /// UDP takes an address without a family for one of IPv4.
    fn internet(&self) -> Result<SocketAddr, Errno> {
        let ip = match self.family()? {
            libc::AF_INET6 => IpAddr::from(self.field::<16>(offset_of!(libc::sockaddr_in6, sin6_addr))?),
            _ => IpAddr::from(self.field::<4>(offset_of!(libc::sockaddr_in, sin_addr))?),
        };
        let port = self.field(offset_of!(libc::sockaddr_in, sin_port))?;
        Ok(SocketAddr::new(ip.to_canonical(), u16::from_be_bytes(port)))
    }
}

impl Supervisor {
    pub(super) fn connect(&self, caller: &Caller) -> Result<Outcome, Errno> {
        let address = Address::read(caller, caller.arguments[1], caller.int(2))?;
        let is_disconnect = address.family()? == libc::AF_UNSPEC;
        if is_disconnect {
            return Ok(Outcome::Proceed);
        }
        let route = match self.route(caller, address.clone()) {
            Err(Errno::ACCESS) if self.features.borrows_sockets => return connect_without_sending(caller, address),
            route => route?,
        };
        if matches!(route, Route::Local) || !self.features.borrows_sockets {
            return self.leave_to_kernel(caller, route);
        }
        let socket = caller.borrow_socket(caller.int(0))?;
        let is_blocking = !rustix::fs::fcntl_getfl(&socket)?.contains(OFlags::NONBLOCK);
        let connect = move || connect_by(&socket, &route);
        if is_blocking {
            return Ok(Outcome::Slow(Box::new(connect)));
        }
        connect().map(Outcome::Done)
    }

    /// The kernel cannot be sent elsewhere, so the caller gets only the proxy that it has asked for.
    fn leave_to_kernel(&self, caller: &Caller, route: Route) -> Result<Outcome, Errno> {
        if let Route::Proxy(own) = route {
            let wanted = Address::read(caller, caller.arguments[1], caller.int(2))?.internet()?;
            if wanted != own {
                return Err(self.refuse_address(caller, wanted));
            }
        }
        Ok(Outcome::Proceed)
    }

    pub(super) fn send_to(&self, caller: &Caller) -> Result<Outcome, Errno> {
        let Some(address) = self.datagram_address(caller, caller.arguments[4], caller.int(5))? else {
            return Ok(Outcome::Proceed);
        };
        let data = libc::iovec {
            iov_base: caller.arguments[1] as _,
            iov_len: caller.arguments[2] as usize,
        };
        send_datagram(caller, &address, &[data], &[], caller.int(3))
    }

    pub(super) fn send_message(&self, caller: &Caller) -> Result<Outcome, Errno> {
        self.send_one(caller, caller.arguments[1], caller.int(2))
    }

    /// Where the supervisor has to send, it sends the first message only. The caller then comes again with the rest.
    pub(super) fn send_messages(&self, caller: &Caller) -> Result<Outcome, Errno> {
        let first = caller.arguments[1];
        let count = (caller.int(2) as u32 as usize).min(MAX_PARTS);
        for index in 0..count {
            let header = first.wrapping_add((index * size_of::<libc::mmsghdr>()) as u64);
            let outcome = if index == 0 {
                self.send_one(caller, header, caller.int(3))?
            } else {
                self.message_address(caller, &read_header(caller, header)?)?;
                Outcome::Proceed
            };
            if let Outcome::Done(bytes) = outcome {
                let length_field = first + offset_of!(libc::mmsghdr, msg_len) as u64;
                caller.write(length_field, &(bytes as u32).to_ne_bytes())?;
                return Ok(Outcome::Done(1));
            }
        }
        Ok(Outcome::Proceed)
    }

    fn send_one(&self, caller: &Caller, header: u64, flags: c_int) -> Result<Outcome, Errno> {
        let header = read_header(caller, header)?;
        let Some(address) = self.message_address(caller, &header)? else {
            return Ok(Outcome::Proceed);
        };
        // The types of these fields differ between C libraries.
        let part_count: usize = header.msg_iovlen as _;
        let control_bytes: usize = header.msg_controllen as _;
        if part_count > MAX_PARTS || control_bytes > MAX_DATAGRAM_BYTES {
            return Err(Errno::MSGSIZE);
        }
        let mut parts = Vec::new();
        for index in 0..part_count {
            // SAFETY: an iovec is plain data.
            parts.push(unsafe { caller.read_value(header.msg_iov.wrapping_add(index) as u64) }?);
        }
        let control = caller.read(header.msg_control as u64, control_bytes)?;
        send_datagram(caller, &address, &parts, &control, flags)
    }

    fn message_address(&self, caller: &Caller, header: &libc::msghdr) -> Result<Option<Address>, Errno> {
        self.datagram_address(caller, header.msg_name as u64, header.msg_namelen as c_int)
    }

    /// The address to which the supervisor has to send. `None` if the kernel may.
    fn datagram_address(&self, caller: &Caller, pointer: u64, length: c_int) -> Result<Option<Address>, Errno> {
        if pointer == 0 || length == 0 {
            return Ok(None);
        }
        match self.route(caller, Address::read(caller, pointer, length)?)? {
            Route::Network(address) if self.features.borrows_sockets => Ok(Some(address)),
            Route::Network(_) | Route::Local => Ok(None),
            Route::Proxy(_) => Err(Errno::ACCESS),
        }
    }

    fn route(&self, caller: &Caller, address: Address) -> Result<Route, Errno> {
        let family = address.family()?;
        if family == libc::AF_UNIX {
            self.check_unix_socket(caller, &address.0[offset_of!(libc::sockaddr_un, sun_path)..])?;
            return Ok(Route::Local);
        }
        let is_internet = matches!(family, libc::AF_INET | libc::AF_INET6 | libc::AF_UNSPEC);
        let Some(proxy) = self.proxy.as_ref().filter(|_| is_internet) else {
            return Ok(Route::Local);
        };
        let wanted = address.internet()?;
        match proxy.network.judge_direct(wanted) {
            DirectConnection::Allowed => Ok(Route::Network(address)),
            DirectConnection::ToProxy => Ok(Route::Proxy(proxy.address)),
            DirectConnection::Refused => Err(self.refuse_address(caller, wanted)),
        }
    }

    fn refuse_address(&self, caller: &Caller, address: SocketAddr) -> Errno {
        if address.port() == DNS_PORT {
            self.monitor.record(Denial::Incidental(format!(
                "The sandbox refused a DNS lookup. Hosts are reached through the proxy in $HTTPS_PROXY, which this \
                 program did not use. The user can open the network with --permission network=allow. {ASK_UNCONFINED}"
            )));
            return Errno::ACCESS;
        }
        let text = format!(
            "The sandbox refused a direct connection to {address}. Use the proxy in $HTTPS_PROXY, or the user can \
             allow it with {}",
            flag_for_host(&address.ip().to_string())
        );
        // Programs connect a UDP socket only to learn their own address.
        if caller.number == libc::SYS_connect && is_datagram_socket(caller) {
            self.monitor.record(Denial::Incidental(text));
        } else {
            self.monitor.record(Denial::Deliberate(text));
        }
        Errno::ACCESS
    }
}

fn read_header(caller: &Caller, address: u64) -> Result<libc::msghdr, Errno> {
    // SAFETY: a msghdr is plain data. Its pointers are the caller's, and are never followed here.
    unsafe { caller.read_value(address) }
}

fn is_datagram_socket(caller: &Caller) -> bool {
    let kind = caller
        .borrow_socket(caller.int(0))
        .and_then(rustix::net::sockopt::socket_type);
    kind == Ok(SocketType::DGRAM)
}

/// Programs connect a UDP socket to another host to learn their own address, which sends nothing.
///
/// The socket is first shut for sending, which nothing can undo. Any other connection stays refused.
fn connect_without_sending(caller: &Caller, address: Address) -> Result<Outcome, Errno> {
    let socket = caller.borrow_socket(caller.int(0))?;
    let is_udp = rustix::net::sockopt::socket_protocol(&socket)? == Some(ipproto::UDP);
    if !is_udp || address.internet()?.ip().is_loopback() {
        return Err(Errno::ACCESS);
    }
    match rustix::net::shutdown(&socket, Shutdown::Write) {
        // Linux shuts a socket that has no peer all the same.
        Ok(()) | Err(Errno::NOTCONN) => connect_by(&socket, &Route::Network(address)).map(Outcome::Done),
        Err(errno) => Err(errno),
    }
}

fn connect_by(socket: &OwnedFd, route: &Route) -> Result<i64, Errno> {
    match route {
        Route::Local => Err(Errno::INVAL),
        Route::Network(Address(bytes)) => {
            // SAFETY: the kernel reads no more of `bytes` than there is.
            let result = unsafe { libc::connect(socket.as_raw_fd(), bytes.as_ptr().cast(), bytes.len() as u32) };
            checked(result.into())
        }
        Route::Proxy(address) => {
            let mut address = *address;
            if let IpAddr::V4(ip) = address.ip()
                && rustix::net::sockopt::socket_domain(socket)? == rustix::net::AddressFamily::INET6
            {
                address.set_ip(ip.to_ipv6_mapped().into());
            }
            rustix::net::connect(socket, &address)?;
            Ok(0)
        }
    }
}

/// Sends the caller's `parts` on its socket, to an address that it can no longer change.
fn send_datagram(
    caller: &Caller,
    address: &Address,
    parts: &[libc::iovec],
    control: &[u8],
    flags: c_int,
) -> Result<Outcome, Errno> {
    let socket = caller.borrow_socket(caller.int(0))?;
    // A stream goes to its peer, whatever address comes with the data.
    if rustix::net::sockopt::socket_type(&socket)? != SocketType::DGRAM {
        return Ok(Outcome::Proceed);
    }
    let mut data = Vec::new();
    for part in parts {
        if part.iov_len > MAX_DATAGRAM_BYTES - data.len() {
            return Err(Errno::MSGSIZE);
        }
        data.extend(caller.read(part.iov_base as u64, part.iov_len)?);
    }
    let mut whole = libc::iovec {
        iov_base: data.as_mut_ptr().cast(),
        iov_len: data.len(),
    };
    // The kernel must neither wait, nor use `data` after it has been freed.
    let flags = (flags | libc::MSG_DONTWAIT | libc::MSG_NOSIGNAL) & !libc::MSG_ZEROCOPY;
    // SAFETY: a msghdr is plain data, and everything that it points to outlives the call.
    let sent = unsafe {
        let mut message: libc::msghdr = std::mem::zeroed();
        message.msg_name = address.0.as_ptr().cast_mut().cast();
        message.msg_namelen = address.0.len() as u32;
        message.msg_iov = &mut whole;
        message.msg_iovlen = 1;
        message.msg_control = control.as_ptr().cast_mut().cast();
        message.msg_controllen = control.len() as _;
        libc::sendmsg(socket.as_raw_fd(), &message, flags)
    };
    checked(sent as i64).map(Outcome::Done)
}
