//! What a flow's record keeps of its payload.

use crate::{AppProtocol, Flow, SharedText};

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
