//! Zeek's `conn`, `dns`, `ssl`, `x509`, `http` and `files` logs, from captures.

mod fields;
mod log;
mod names;

use std::collections::HashSet;
use std::path::Path;
use std::{fs, io};

use flowmeter::transcript::{
    Certificate, Connection, Detail, Dns, File, Http, Tls, Transaction, Transcriber,
};
use flowmeter::{Counters, Frame};

use self::log::Log;
use crate::{Cause, Error};

/// A certificate is logged again once this many others have been.
const MAX_KNOWN_CERTIFICATES: usize = 1 << 18;

/// Takes frames rather than flows, since these logs have their own rules for what a connection is.
pub struct ZeekWriter {
    transcriber: Transcriber,
    logs: Logs,
}

struct Logs {
    conn: Log<Connection>,
    dns: Log<Dns>,
    ssl: Log<Tls>,
    x509: Log<Certificate>,
    http: Log<Http>,
    files: Log<File>,
    known_certificates: HashSet<([u8; 32], bool, bool)>,
    /// The transcriber's callback cannot fail, so the first error waits here.
    outcome: io::Result<()>,
}

impl ZeekWriter {
    /// Makes the folder if need be. All six logs are written, so that none is left from before.
    pub fn create(folder: &Path, inputs: &[&Path], max_flows: usize) -> Result<Self, Error> {
        fs::create_dir_all(folder).map_err(|error| Cause::Io(error).in_file(folder))?;
        let logs = Logs {
            conn: Log::create(
                folder,
                "conn",
                &[fields::time(), fields::connection(), fields::CONN],
                inputs,
            )?,
            dns: Log::create(
                folder,
                "dns",
                &[fields::time(), fields::connection(), fields::DNS],
                inputs,
            )?,
            ssl: Log::create(
                folder,
                "ssl",
                &[fields::time(), fields::connection(), fields::SSL],
                inputs,
            )?,
            x509: Log::create(folder, "x509", &[fields::time(), fields::X509], inputs)?,
            http: Log::create(
                folder,
                "http",
                &[fields::time(), fields::connection(), fields::HTTP],
                inputs,
            )?,
            files: Log::create(
                folder,
                "files",
                &[fields::time(), fields::FILE_ID, fields::connection(), fields::FILES],
                inputs,
            )?,
            known_certificates: HashSet::new(),
            outcome: Ok(()),
        };
        Ok(Self { transcriber: Transcriber::new(max_flows), logs })
    }

    pub fn write(&mut self, frame: &Frame<'_>) -> io::Result<()> {
        self.transcriber.handle_frame(frame, &mut |transaction| self.logs.write(&transaction));
        std::mem::replace(&mut self.logs.outcome, Ok(()))
    }

    /// Without this, no log appears.
    pub fn finish(mut self) -> io::Result<Counters> {
        let counters = self.transcriber.finish(&mut |transaction| self.logs.write(&transaction));
        let Logs { conn, dns, ssl, x509, http, files, outcome, .. } = self.logs;
        outcome?;
        dns.finish()?;
        ssl.finish()?;
        x509.finish()?;
        http.finish()?;
        files.finish()?;
        conn.finish().map(|()| counters)
    }
}

impl Logs {
    fn write(&mut self, transaction: &Transaction) {
        if self.outcome.is_err() {
            return;
        }
        self.outcome = match &transaction.detail {
            Detail::Connection(connection) => self.conn.write(transaction, connection),
            Detail::Dns(dns) => self.dns.write(transaction, dns),
            Detail::Tls(tls) => self.ssl.write(transaction, tls),
            Detail::Certificate(certificate) if self.is_new(certificate) => {
                self.x509.write(transaction, certificate)
            }
            Detail::Certificate(_) => Ok(()),
            Detail::Http(http) => self.http.write(transaction, http),
            Detail::File(file) => self.files.write(transaction, file),
        };
    }

    fn is_new(&mut self, certificate: &Certificate) -> bool {
        if self.known_certificates.len() == MAX_KNOWN_CERTIFICATES {
            self.known_certificates.clear();
        }
        self.known_certificates.insert((
            certificate.fingerprint,
            certificate.is_leaf,
            certificate.is_clients,
        ))
    }
}
