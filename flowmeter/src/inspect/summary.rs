//! What a flow's record keeps of its payload.

use crate::{AppProtocol, Flow, SharedText};

/// The longest name that DNS allows. Longer ones are cut.
pub(crate) const MAX_NAME_BYTES: usize = 255;

#[derive(Clone, Default)]
pub(crate) struct Summary {
    pub app: AppProtocol,
    pub latest: Latest,
    pub server_name: SharedText,
    pub ja3: SharedText,
    pub ja4: SharedText,
    pub issuer_hash: SharedText,
    pub subject_hash: SharedText,
    pub is_self_signed: bool,
}

/// Of the latest messages. The next record of a long connection starts without these.
#[derive(Clone, Copy, Default)]
pub(crate) struct Latest {
    pub dns_query_id: u16,
    pub dns_query_type: u16,
    pub dns_name_length: u8,
    pub dns_name_entropy: f64,
    pub dns_address_ttl: u32,
    pub dns_min_ttl: u32,
    pub ftp_reply_code: u16,
}

impl Summary {
    /// Keeps the name as plain ASCII, with `\xNN` for any other byte and for a backslash.
    pub fn set_server_name(&mut self, name: &[u8]) {
        let name = &name[..name.len().min(MAX_NAME_BYTES)];
        let is_plain = |byte: &u8| byte.is_ascii_graphic() && *byte != b'\\';
        let spell = |byte: &u8| match is_plain(byte) {
            true => char::from(*byte).to_string(),
            false => format!("\\x{byte:02x}"),
        };
        self.server_name = match str::from_utf8(name) {
            Ok("") => None,
            Ok(text) if name.iter().all(is_plain) => Some(text.into()),
            _ => Some(String::from_iter(name.iter().map(spell)).into()),
        };
    }

    #[inline]
    pub fn fill(&self, flow: &mut Flow) {
        flow.app = self.app;
        flow.dns_query_id = self.latest.dns_query_id;
        flow.dns_query_type = self.latest.dns_query_type;
        flow.dns_name_length = self.latest.dns_name_length;
        flow.dns_name_entropy = self.latest.dns_name_entropy;
        flow.dns_ttl_answer = self.latest.dns_address_ttl;
        flow.dns_min_ttl = self.latest.dns_min_ttl;
        flow.ftp_reply_code = self.latest.ftp_reply_code;
        flow.server_name = self.server_name.clone();
        flow.ja3 = self.ja3.clone();
        flow.ja4 = self.ja4.clone();
        flow.issuer_hash = self.issuer_hash.clone();
        flow.subject_hash = self.subject_hash.clone();
        flow.self_signed = self.is_self_signed.into();
    }
}
