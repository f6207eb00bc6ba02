//! The bytes that an outbox sends.

use std::io::Read;
use std::net::{TcpListener, UdpSocket};

use siem::{Message, Outbox};

use crate::samples::{numbered, outbox};

/// With its header, as sent by UDP.
pub fn datagram(settings: &str, sensor: &str, message: Message) -> String {
    let receiver = UdpSocket::bind("127.0.0.1:0").unwrap();
    let settings = format!("to = 'udp:{}'\n{settings}", receiver.local_addr().unwrap());
    let mut outbox = Outbox::new(&toml::from_str(&settings).unwrap(), sensor).unwrap();
    outbox.push(message);
    outbox.deliver().unwrap();
    let mut bytes = vec![0; 1 << 16];
    let length = receiver.recv(&mut bytes).unwrap();
    String::from_utf8(bytes[..length].to_vec()).unwrap()
}

pub fn without_header(line: &str) -> &str {
    line.split_once(" - - ").unwrap().1
}

fn stream(settings: &str) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let mut outbox = outbox(&format!("tcp:{}", listener.local_addr().unwrap()), settings);
    outbox.push(numbered(1));
    outbox.push(crate::samples::notice("link_quiet", "größer\nals"));
    outbox.deliver().unwrap();
    drop(outbox);
    let mut text = String::new();
    listener.accept().unwrap().0.read_to_string(&mut text).unwrap();
    text
}

#[test]
fn by_default_a_newline_ends_each_message() {
    let text = stream("");
    assert!(text.ends_with("}\n"));
    assert_eq!(Vec::from_iter(text.lines().map(|line| &line[..6])), ["<26>1 ", "<28>1 "]);
}

#[test]
fn octet_counting_puts_the_length_in_bytes_before_each_message() {
    let text = stream("framing = 'octet_counting'");
    let mut rest = text.as_str();
    for start in ["<26>1 ", "<28>1 "] {
        let (length, after) = rest.split_once(' ').unwrap();
        let message;
        (message, rest) = after.split_at(length.parse().unwrap());
        assert!(message.starts_with(start) && message.ends_with('}'), "{message}");
    }
    assert_eq!(rest, "");
}
