//! What an intruder might do from one of the office's desks.

use std::net::Ipv4Addr;

use crate::message::{self, ODD_CLIENT};
use crate::office::{self, BUILDS, RESOLVER};
use crate::wire::{Call, Wire};

const CONTROLLER: Ipv4Addr = Ipv4Addr::new(203, 0, 113, 66);

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Attack {
    /// Three ports on every address of the office's network, in ten seconds.
    Scan,
    /// One probe a minute.
    SlowScan,
    /// A small HTTPS call every minute, give or take 20%, with the desk's own browser's fingerprint.
    Beacon,
    /// Data in the names of DNS queries to the office's resolver, one every twenty seconds or so.
    DnsTunnel,
    /// 50 MB to a new HTTPS server.
    Upload,
    /// Sixty short SSH sessions to the build server.
    SshGuessing,
    /// One file-sharing session to another desk.
    NewPeer,
    /// A few ordinary HTTPS visits, by a TLS client that the office has never had.
    OddTlsClient,
}

impl Attack {
    /// Each attack has a desk of its own.
    pub fn host(self) -> Ipv4Addr {
        office::desk(4 + self as u8)
    }

    pub(crate) fn run(self, wire: &mut Wire, start: f64, end: f64) {
        let client = self.host();
        let call = |time, server, port| Call { time, client, server, port };
        let neighbour = |number: usize| Ipv4Addr::new(10, 1, 0, (number * 37 % 254 + 1) as u8);
        let is_present =
            |address| (office::desk(0)..office::desk(office::DESKS)).contains(&address);
        match self {
            Self::Scan => {
                for (number, port) in (0..3 * 254).zip([22, 445, 3389].into_iter().cycle()) {
                    let target = neighbour(number / 3);
                    wire.probe(
                        call(start + number as f64 / 76.0, target, port),
                        is_present(target),
                    );
                }
            }
            Self::SlowScan => {
                for (number, time) in wire.beats(60.0, 0.5, start, end).into_iter().enumerate() {
                    wire.probe(call(time, neighbour(number), 445), is_present(neighbour(number)));
                }
            }
            Self::Beacon => {
                for time in wire.beats(60.0, 0.2, start, end) {
                    let (up, down) = (wire.around(500.0, 1.1), wire.around(300.0, 1.1));
                    wire.tls(
                        call(time, CONTROLLER, 443),
                        office::browser(client),
                        "cdn.updates.example",
                        up,
                        down,
                    );
                }
            }
            Self::DnsTunnel => {
                for time in wire.arrivals(20.0, start, end) {
                    let data: String =
                        std::iter::repeat_with(|| wire.rng.digit(32)).take(50).collect();
                    wire.dns(
                        call(time, RESOLVER, 53),
                        &format!("{data}.t.updates.example"),
                        message::TXT,
                        CONTROLLER,
                    );
                }
            }
            Self::Upload => wire.tls(
                call(start, CONTROLLER, 443),
                office::browser(client),
                "files.drop.example",
                5e7,
                500.0,
            ),
            Self::SshGuessing => (0..60).for_each(|guess| {
                office::ssh(wire, call(start + 3.0 * f64::from(guess), BUILDS, 22), 0)
            }),
            Self::NewPeer => office::share_file(wire, call(start, office::desk(0), 445)),
            Self::OddTlsClient => {
                for time in wire.arrivals(600.0, start, end) {
                    let (name, server) = office::site(wire.rng.u16(1..100));
                    wire.tls(call(time, server, 443), ODD_CLIENT, &name, 700.0, 6000.0);
                }
            }
        }
    }
}
