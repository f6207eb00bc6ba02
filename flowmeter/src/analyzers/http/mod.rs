//! HTTP/1 (RFC 9112). A flow's record needs one header; a subscriber gets every exchange and file.

mod body;
mod exchanges;
mod file;
mod head;
mod messages;
mod multipart;

pub(super) use self::exchanges::Exchanges;
use crate::inspect::{Analyzer, Backlog, Context, Role, Stop};

/// Reads the `Host` of the first request, and no more.
#[derive(Default)]
pub(super) struct FirstHost(Backlog);

impl Analyzer for FirstHost {
    fn listens_to(&self, from: Role) -> bool {
        from == Role::Client
    }

    fn read(&mut self, _: Role, bytes: &[u8], context: &mut Context<'_>) -> Result<(), Stop> {
        self.0.feed_lines(bytes, |line| match line.split_at_checked(5) {
            Some((name, host)) if name.eq_ignore_ascii_case(b"host:") => {
                context.summary.set_server_name(without_port(host.trim_ascii()));
                Err(Stop::Done)
            }
            _ if line.is_empty() => Err(Stop::Done),
            _ => Ok(()),
        })
    }

    fn buffered(&self) -> usize {
        self.0.buffered()
    }
}

fn without_port(host: &[u8]) -> &[u8] {
    match host.iter().rposition(|byte| !byte.is_ascii_digit()) {
        Some(at) if host[at] == b':' => &host[..at],
        _ => host,
    }
}

/// The bytes before and after the first `separator`.
fn split_once(bytes: &[u8], separator: u8) -> Option<(&[u8], &[u8])> {
    memchr::memchr(separator, bytes).map(|at| (&bytes[..at], &bytes[at + 1..]))
}

/// The number that `bytes` begin with.
fn leading_number(bytes: &[u8], radix: u32) -> Option<u64> {
    let length = bytes.iter().take_while(|&&byte| char::from(byte).is_digit(radix)).count();
    u64::from_str_radix(str::from_utf8(&bytes[..length]).ok()?, radix).ok()
}
