//! The messages of a handshake, whatever carried them, and the columns that they fill.

use super::hello::Hello;
use super::log::Log;
use super::message::{CERTIFICATE, CLIENT_HELLO, SERVER_HELLO};
use super::{Carrier, content, fingerprint};
use crate::analyzers::x509;
use crate::cursor::Cursor;
use crate::features::distinguished_name_hash;
use crate::inspect::{Context, Depth, MALFORMED, Role, Stop, Summary};

const MESSAGE_HEADER: usize = 4;

/// Arrays are by the role that the carrier gives a sender.
pub(super) struct Handshake {
    carrier: Carrier,
    /// The hellos have shown that the carrier has the roles the wrong way round.
    is_reversed: bool,
    is_encrypted: [bool; 2],
    /// Nothing more is to be learnt from this sender.
    is_over: [bool; 2],
    log: Option<Box<Log>>,
}

impl Handshake {
    pub fn new(carrier: Carrier, depth: Depth) -> Self {
        let log = (depth == Depth::Transactions).then(Box::default);
        Self { carrier, is_reversed: false, is_encrypted: [false; 2], is_over: [false; 2], log }
    }

    pub fn is_over(&self, from: Role) -> bool {
        self.is_over[from as usize]
    }

    pub fn is_encrypted(&self, from: Role) -> bool {
        self.is_encrypted[from as usize]
    }

    /// Stops reading one direction, and the analyzer with the second.
    pub fn end(&mut self, from: Role) -> Result<(), Stop> {
        self.is_over[from as usize] = true;
        let only_hello_counts = self.carrier == Carrier::Quic && self.log.is_none();
        if only_hello_counts || self.is_over == [true; 2] { Err(Stop::Done) } else { Ok(()) }
    }

    /// Reads the first message of a stream of them, and gives its length, or 0 if it is not whole.
    pub fn read_framed(
        &mut self,
        from: Role,
        bytes: &[u8],
        context: &mut Context<'_>,
    ) -> Result<usize, Stop> {
        let mut framed = Cursor(bytes);
        let (Some(kind), Some(length)) = (framed.u8(), framed.number(3)) else { return Ok(0) };
        if self.is_over(from) {
            return Ok(bytes.len());
        }
        if let Some(body) = framed.take(length as usize) {
            return self
                .read_message(from, kind, body, context)
                .map(|()| MESSAGE_HEADER + body.len());
        }
        // A chain spans segments, but the names come early. Reading them now saves buffering it.
        let is_wanted =
            kind == CERTIFICATE && self.log.is_none() && self.role(from) == Role::Server;
        if is_wanted && note_names(framed.0, context.summary).is_some() {
            return self.end(from).map(|()| bytes.len());
        }
        Ok(0)
    }

    pub fn read_message(
        &mut self,
        from: Role,
        kind: u8,
        body: &[u8],
        context: &mut Context<'_>,
    ) -> Result<(), Stop> {
        if matches!(kind, CLIENT_HELLO | SERVER_HELLO) {
            self.is_reversed = (from == Role::Client) != (kind == CLIENT_HELLO);
        }
        let role = self.role(from);
        if let Some(log) = &mut self.log {
            return log.note_message(role, kind, body, self.carrier, context).ok_or(MALFORMED);
        }
        let has_told_all = match (role, kind) {
            (_, CLIENT_HELLO) => self.note_client(body, context.summary).map(|()| true),
            (_, SERVER_HELLO) => Hello::of_server(body).map(|hello| hello.hides_the_rest()),
            (Role::Server, CERTIFICATE) => note_names(body, context.summary).map(|()| true),
            _ => Some(false),
        };
        if has_told_all.ok_or(MALFORMED)? { self.end(from) } else { Ok(()) }
    }

    /// Takes any record but one of handshake messages in the clear, with the start of its body.
    pub fn read_other(
        &mut self,
        from: Role,
        kind: u8,
        body: &[u8],
        context: &Context<'_>,
    ) -> Result<(), Stop> {
        let (role, is_encrypted) = (self.role(from), self.is_encrypted(from));
        let is_encrypted = is_encrypted || kind == content::APPLICATION_DATA;
        let Some(log) = &mut self.log else {
            return if kind == content::ALERT && !is_encrypted { Ok(()) } else { self.end(from) };
        };
        if is_encrypted {
            log.note_encrypted(role);
            return self.end(from);
        }
        log.note_record(role, kind, body, context);
        // TLS 1.3 sends this record only to look like its elders.
        self.is_encrypted[from as usize] =
            kind == content::CHANGE_CIPHER_SPEC && !log.hides_the_rest;
        Ok(())
    }

    /// A hello in the format of SSL 2, which has no extensions and so no fingerprint.
    pub fn read_ancient_hello(&mut self, from: Role, context: &Context<'_>) -> Result<(), Stop> {
        let Some(log) = &mut self.log else { return self.end(from) };
        log.note_letter(Role::Client, 'C', context);
        Ok(())
    }

    pub fn finish(&mut self, context: &mut Context<'_>) {
        self.log.take().into_iter().for_each(|log| log.report(context));
    }

    fn role(&self, from: Role) -> Role {
        if self.is_reversed { from.peer() } else { from }
    }

    fn note_client(&self, body: &[u8], summary: &mut Summary) -> Option<()> {
        let hello = Hello::of_client(body, self.carrier)?;
        summary.ja3 = Some(fingerprint::ja3(&hello));
        summary.ja4 = Some(fingerprint::ja4(&hello, self.carrier));
        hello.server_name().into_iter().for_each(|name| summary.set_server_name(name));
        Some(())
    }
}

/// Takes as much of a Certificate message as has come.
fn note_names(body: &[u8], summary: &mut Summary) -> Option<()> {
    // After the lengths of the chain and of its first certificate.
    let [issuer, subject] = x509::issuer_and_subject(body.get(6..)?)?;
    summary.is_self_signed = issuer == subject;
    summary.issuer_hash = distinguished_name_hash(&issuer);
    summary.subject_hash = distinguished_name_hash(&subject);
    Some(())
}
