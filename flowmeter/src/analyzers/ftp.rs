//! FTP's reply codes (RFC 959). The client's commands, which hold its password, are never read.

use crate::inspect::{Analyzer, Backlog, Context, Role, Stop};

/// All that follows this reply is encrypted (RFC 4217).
const TLS_ACCEPTED: u16 = 234;

#[derive(Default)]
pub(super) struct Replies {
    lines: Backlog,
    /// The code of a reply of several lines, which may themselves begin with any digits.
    unfinished: Option<u16>,
}

impl Analyzer for Replies {
    fn listens_to(&self, from: Role) -> bool {
        from == Role::Server
    }

    fn read(&mut self, _: Role, bytes: &[u8], context: &mut Context<'_>) -> Result<(), Stop> {
        self.lines.feed_lines(bytes, |line| {
            let reply =
                reply(line).filter(|(code, _)| self.unfinished.is_none_or(|own| own == *code));
            let Some((code, goes_on)) = reply else { return Ok(()) };
            context.summary.latest.ftp_reply_code = code;
            self.unfinished = goes_on.then_some(code);
            if code == TLS_ACCEPTED { Err(Stop::Done) } else { Ok(()) }
        })
    }

    fn buffered(&self) -> usize {
        self.lines.buffered()
    }
}

/// The line's code, and whether more lines of the reply follow.
fn reply(line: &[u8]) -> Option<(u16, bool)> {
    let (digits, rest) = line.split_at_checked(3)?;
    let code =
        str::from_utf8(digits).ok()?.parse().ok().filter(|code| (100..700).contains(code))?;
    matches!(rest, [] | [b' ' | b'-', ..]).then_some((code, rest.starts_with(b"-")))
}
