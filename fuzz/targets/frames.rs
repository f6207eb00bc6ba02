//! Link headers, IP, fragments, tunnels, transport headers and signatures.

#![no_main]

use flowmeter::{Frame, LinkType};
use tapwatch_fuzz::{meter, steps};

const LINKS: [LinkType; 8] = [
    LinkType::Ethernet,
    LinkType::Null,
    LinkType::Raw,
    LinkType::LinuxSll,
    LinkType::LinuxSll2,
    LinkType::Ppp,
    LinkType::CiscoHdlc,
    LinkType::Nflog,
];

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let frame = |(control, bytes): (u8, _)| Frame {
        link: LINKS[usize::from(control & 7)],
        wire_length: [0, 1514, 70_000, u32::MAX][usize::from(control >> 3 & 3)],
        time_us: traffic::START_US + u64::from(control >> 5) * 20_000_000,
        bytes,
    };
    meter(&Vec::from_iter(steps(input).map(frame)));
});
