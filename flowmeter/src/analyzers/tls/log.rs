//! All that a handshake shows, for a subscriber.

use sha2::{Digest, Sha256};
use tls_parser::TlsCipherSuite;

use super::hello::{Hello, extension, numbers};
use super::message::{
    CERTIFICATE, CLIENT_HELLO, CLIENT_KEY_EXCHANGE, SERVER_HELLO, SERVER_KEY_EXCHANGE,
};
use super::{Carrier, content};
use crate::analyzers::x509;
use crate::cursor::Cursor;
use crate::inspect::{Context, MALFORMED, MAX_NAME_BYTES, Role};
use crate::transcript::{Certificate, Detail, Tls};

const MAX_HISTORY: usize = 100;
const MAX_CHAIN: usize = 32;
const NAMED_CURVE: u8 = 3;
/// Zeek's letter for each kind of handshake message.
const LETTERS: &[u8] = b"HCSVTEJZOZZXKRNYGZZZFWUAPZ";

#[derive(Default)]
pub(super) struct Log {
    tls: Tls,
    start_us: u64,
    session_id: Vec<u8>,
    /// The client offered a ticket without a session id, and has not exchanged keys since.
    may_use_ticket: bool,
    has_encrypted: [bool; 2],
    pub hides_the_rest: bool,
}

impl Log {
    pub fn note_message(
        &mut self,
        from: Role,
        kind: u8,
        body: &[u8],
        carrier: Carrier,
        context: &mut Context<'_>,
    ) -> Option<()> {
        let mut letter = char::from(*LETTERS.get(usize::from(kind)).unwrap_or(&b'Z'));
        match kind {
            CLIENT_HELLO => self.note_client(&Hello::of_client(body, carrier)?),
            SERVER_HELLO => {
                let hello = Hello::of_server(body)?;
                letter = if hello.is_retry_request() { 'J' } else { letter };
                self.note_server(&hello);
            }
            CERTIFICATE => self.note_chain(from, Cursor(Cursor(body).counted(3)?), context),
            SERVER_KEY_EXCHANGE => {
                let has_curve = self.tls.cipher.as_ref().is_some_and(|name| name.contains("ECDH"));
                if let (true, [NAMED_CURVE, curve @ ..]) = (has_curve, body) {
                    self.tls.group = numbers(curve).next();
                }
            }
            CLIENT_KEY_EXCHANGE => self.may_use_ticket = false,
            _ => {}
        }
        self.note_letter(from, letter, context);
        Some(())
    }

    pub fn note_record(&mut self, from: Role, kind: u8, body: &[u8], context: &Context<'_>) {
        let letter = match kind {
            content::CHANGE_CIPHER_SPEC => {
                self.tls.is_resumed |= from == Role::Client && self.may_use_ticket;
                'I'
            }
            content::ALERT => {
                self.tls.last_alert = body.get(1).copied();
                'L'
            }
            _ => 'B',
        };
        self.note_letter(from, letter, context);
    }

    pub fn note_encrypted(&mut self, from: Role) {
        self.has_encrypted[from as usize] = true;
    }

    pub fn note_letter(&mut self, from: Role, letter: char, context: &Context<'_>) {
        if self.tls.history.is_empty() {
            self.start_us = context.time_us;
        }
        if self.tls.history.len() < MAX_HISTORY {
            self.tls.history.push(if from == Role::Client {
                letter
            } else {
                letter.to_ascii_lowercase()
            });
        }
    }

    /// A connection seen only after its handshake has nothing to report.
    pub fn report(mut self, context: &mut Context<'_>) {
        self.tls.is_established = self.has_encrypted == [true; 2];
        if !self.tls.history.is_empty() {
            context.report(self.start_us, Detail::Tls(self.tls));
        }
    }

    fn note_client(&mut self, hello: &Hello<'_>) {
        self.tls.server_name =
            hello.server_name().map(|name| name[..name.len().min(MAX_NAME_BYTES)].into());
        let has_id = hello.session_id.iter().any(|&byte| byte != 0);
        self.session_id = if has_id { hello.session_id.into() } else { Vec::new() };
        let ticket = hello.extension(extension::SESSION_TICKET);
        self.may_use_ticket = !has_id && ticket.is_some_and(|ticket| !ticket.0.is_empty());
    }

    fn note_server(&mut self, hello: &Hello<'_>) {
        let name = |id| {
            TlsCipherSuite::from_id(id)
                .map_or_else(|| format!("unknown-{id}"), |suite| suite.name.into())
        };
        let key_share = [extension::KEY_SHARE, extension::DRAFT_KEY_SHARE]
            .into_iter()
            .find_map(|kind| hello.extension(kind));
        self.hides_the_rest = hello.hides_the_rest();
        self.tls.version = Some(hello.chosen_version());
        self.tls.cipher = numbers(hello.ciphers).next().map(name);
        self.tls.group = key_share.and_then(|mut share| share.u16());
        self.tls.next_protocol = hello.first_protocol().map(Vec::from);
        self.tls.is_resumed = match self.hides_the_rest {
            true => hello.extension(extension::PRE_SHARED_KEY).is_some(),
            false => !self.session_id.is_empty() && self.session_id == hello.session_id,
        };
    }

    fn note_chain(&mut self, from: Role, mut chain: Cursor<'_>, context: &mut Context<'_>) {
        let fingerprints = &mut self.tls.chains[from as usize];
        for der in std::iter::from_fn(|| chain.counted(3)).take(MAX_CHAIN - fingerprints.len()) {
            let (fingerprint, is_leaf) = (Sha256::digest(der).into(), fingerprints.is_empty());
            fingerprints.push(fingerprint);
            let Some(described) = x509::describe(der) else {
                context.count(MALFORMED);
                continue;
            };
            let certificate =
                Certificate { fingerprint, is_leaf, is_clients: from == Role::Client, ..described };
            context.report(context.time_us, Detail::Certificate(Box::new(certificate)));
        }
    }
}
