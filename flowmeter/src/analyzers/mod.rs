//! One analyzer for each protocol, and the choice among them.

pub(crate) mod dns;
mod ftp;
mod http;
mod tls;
mod x509;

use self::dns::Dialect;
use crate::AppProtocol as App;
use crate::inspect::{Analyzer, Depth};

type Chosen = Option<Box<dyn Analyzer>>;

fn chosen(analyzer: impl Analyzer + 'static) -> Chosen {
    Some(Box::new(analyzer))
}

/// The protocol's own analyzer, and one for the TLS that it is or may switch to.
pub(crate) fn for_stream(app: App, depth: Depth) -> [Chosen; 2] {
    let own = match (app, depth) {
        (App::DNS, Depth::Transactions) => {
            chosen(dns::OverTcp::new(dns::Exchanges::new(Dialect::Unicast)))
        }
        (App::DNS, _) => chosen(dns::OverTcp::new(dns::Columns)),
        (App::FTP, _) => chosen(ftp::Replies::default()),
        (App::HTTP | App::HTTP_PROXY | App::HTTP_CONNECT, Depth::Transactions) => {
            chosen(http::Exchanges::default())
        }
        (App::HTTP | App::HTTP_PROXY | App::HTTP_CONNECT, Depth::Enriched) => {
            chosen(http::FirstHost::default())
        }
        _ => None,
    };
    let tls = match app {
        _ if depth == Depth::NetFlow => None,
        App::TLS => chosen(tls::Records::new(depth)),
        App::HTTP_CONNECT
        | App::SOCKS
        | App::FTP
        | App::SMTP
        | App::POP3
        | App::IMAP
        | App::IRC
        | App::LDAP
        | App::RDP
        | App::MYSQL
        | App::POSTGRESQL => chosen(tls::Records::after_preamble(depth)),
        _ => None,
    };
    [own, tls]
}

pub(crate) fn for_datagrams(app: App, depth: Depth) -> Chosen {
    match (app, depth) {
        (App::DNS, Depth::Transactions) => chosen(dns::Exchanges::new(Dialect::Unicast)),
        (App::MDNS | App::LLMNR, Depth::Transactions) => {
            chosen(dns::Exchanges::new(Dialect::Multicast))
        }
        (App::NETBIOS, Depth::Transactions) => chosen(dns::Exchanges::new(Dialect::Netbios)),
        (App::DNS | App::MDNS | App::LLMNR, _) => chosen(dns::Columns),
        (_, Depth::NetFlow) => None,
        // WebRTC opens with STUN, and goes on with DTLS between the same ports.
        (App::DTLS | App::STUN, _) => chosen(tls::Dtls::new(depth)),
        (App::QUIC, _) => chosen(tls::Quic::new(depth)),
        _ => None,
    }
}
