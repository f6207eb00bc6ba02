//! One analyzer for each protocol, and the choice among them.

pub(crate) mod dns;
mod ftp;

use crate::AppProtocol;
use crate::inspect::{Analyzer, Depth};

type Chosen = Option<Box<dyn Analyzer>>;

fn chosen(analyzer: impl Analyzer + 'static) -> Chosen {
    Some(Box::new(analyzer))
}

pub(crate) fn for_stream(app: AppProtocol, _depth: Depth) -> [Chosen; 2] {
    let own = match app {
        AppProtocol::DNS => chosen(dns::OverTcp::new(dns::Columns)),
        AppProtocol::FTP => chosen(ftp::Replies::default()),
        _ => None,
    };
    [own, None]
}

pub(crate) fn for_datagrams(app: AppProtocol, _depth: Depth) -> Chosen {
    match app {
        AppProtocol::DNS | AppProtocol::MDNS | AppProtocol::LLMNR => chosen(dns::Columns),
        _ => None,
    }
}
