//! TLS records, hellos, fingerprints and certificates, also after STARTTLS.

#![no_main]

use tapwatch_fuzz::{Service, converse};

libfuzzer_sys::fuzz_target!(|input: &[u8]| converse(&[Service::Tcp(443), Service::Tcp(25)], input));
