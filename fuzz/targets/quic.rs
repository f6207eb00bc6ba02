//! QUIC's Initial packets, and DTLS.

#![no_main]

use tapwatch_fuzz::{Service, converse};

libfuzzer_sys::fuzz_target!(|input: &[u8]| converse(&[Service::Udp(443)], input));
