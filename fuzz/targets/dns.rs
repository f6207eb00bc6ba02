//! DNS over UDP and TCP, multicast DNS and NetBIOS names.

#![no_main]

use tapwatch_fuzz::{Service, converse};

libfuzzer_sys::fuzz_target!(|input: &[u8]| converse(
    &[Service::Udp(53), Service::Tcp(53), Service::Udp(5353), Service::Udp(137)],
    input
));
