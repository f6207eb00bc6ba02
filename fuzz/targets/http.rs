//! HTTP with its bodies and files, and FTP's replies.

#![no_main]

use tapwatch_fuzz::{Service, converse};

libfuzzer_sys::fuzz_target!(|input: &[u8]| converse(&[Service::Tcp(80), Service::Tcp(21)], input));
