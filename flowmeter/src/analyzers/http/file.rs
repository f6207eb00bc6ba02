//! Measures and hashes one file. Its bytes are not kept.

use md5::Md5;
use sha1::Sha1;
use sha2::{Digest, Sha256};

use super::head::Entity;
use crate::transcript::{File, FileHashes};

const MAGIC_NUMBERS: &[(&[u8], &str)] = &[
    (b"\x89PNG", "image/png"),
    (b"GIF8", "image/gif"),
    (b"\xff\xd8\xff", "image/jpeg"),
    (b"%PDF-", "application/pdf"),
    (b"PK\x03\x04", "application/zip"),
    (b"\x1f\x8b", "application/x-gzip"),
    (b"MZ", "application/x-dosexec"),
    (b"\x7fELF", "application/x-executable"),
    (b"<?xml", "application/xml"),
    (b"<!doctype html", "text/html"),
    (b"<html", "text/html"),
    (b"{\"", "text/json"),
];

#[derive(Default)]
pub(super) struct Measure {
    file: File,
    /// Its ranges are not in order, so their hashes are not the file's.
    is_scattered: bool,
    beginning: heapless::Vec<u8, 64>,
    hashes: (Md5, Sha1, Sha256),
}

impl Measure {
    pub fn new(entity: &Entity) -> Self {
        let length = entity.length.filter(|_| entity.coding.is_none() && !entity.is_chunked);
        let (missing_bytes, total_bytes) = entity.range.unwrap_or((0, length));
        let file =
            File { name: entity.filename.clone(), missing_bytes, total_bytes, ..File::default() };
        Self { file, ..Self::default() }
    }

    /// Goes on with another range of the same file.
    pub fn seek(&mut self, offset: u64) {
        let reached = self.file.seen_bytes.saturating_add(self.file.missing_bytes);
        self.is_scattered |= offset != reached;
        self.skip(offset.saturating_sub(reached));
    }

    pub fn write(&mut self, bytes: &[u8]) {
        self.file.seen_bytes += bytes.len() as u64;
        if self.file.missing_bytes == 0 {
            let room = self.beginning.capacity() - self.beginning.len();
            self.beginning.extend(bytes.iter().copied().take(room));
            self.hashes.0.update(bytes);
            self.hashes.1.update(bytes);
            self.hashes.2.update(bytes);
        }
    }

    pub fn skip(&mut self, length: u64) {
        self.file.missing_bytes = self.file.missing_bytes.saturating_add(length);
    }

    /// `None` if it is empty.
    pub fn finish(self, has_ended: bool) -> Option<File> {
        let Self { mut file, is_scattered, beginning, hashes: (md5, sha1, sha256) } = self;
        let has_all = file.missing_bytes == 0
            && file.total_bytes.is_none_or(|total| total == file.seen_bytes);
        file.mime_type = mime_type(&beginning);
        file.hashes = (has_ended && has_all && !is_scattered).then(|| FileHashes {
            md5: md5.finalize().into(),
            sha1: sha1.finalize().into(),
            sha256: sha256.finalize().into(),
        });
        (file.seen_bytes > 0).then_some(file)
    }
}

fn mime_type(beginning: &[u8]) -> Option<&'static str> {
    let is_text = |byte: &u8| byte.is_ascii_graphic() || byte.is_ascii_whitespace();
    let markup = beginning.trim_ascii_start().to_ascii_lowercase();
    let known = MAGIC_NUMBERS
        .iter()
        .find(|(magic, _)| beginning.starts_with(magic) || markup.starts_with(magic));
    let is_plain = !beginning.is_empty() && beginning.iter().all(is_text);
    known.map(|(_, name)| *name).or(is_plain.then_some("text/plain"))
}
