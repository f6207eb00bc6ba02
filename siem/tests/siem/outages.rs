//! Receivers that misbehave in ways that rsyslog does not.

use std::io::{Read, Write};
use std::net::TcpListener;
use std::os::unix::net::UnixDatagram;
use std::time::{Duration, Instant};

use end_to_end::Site;
use siem::Outbox;

use crate::samples::{assert_fails, counters, numbered, outbox};

const MANY: u64 = 2000;

/// Gives how many were sent before the receiver's buffer was full.
fn flood(outbox: &mut Outbox) -> u64 {
    (0..MANY).for_each(|number| outbox.push(numbered(number)));
    let began = Instant::now();
    assert_fails(outbox.deliver(), "cannot reach syslog");
    assert!(began.elapsed() < Duration::from_secs(15));
    let sent = outbox.counters().sent;
    assert_eq!(outbox.counters(), counters(sent, MANY - sent, 0));
    sent
}

#[test]
fn a_missing_receiver_is_named_with_the_cause() {
    let to = format!("unix:{}", Site::default().path("none").display());
    let mut outbox = outbox(&to, "");
    outbox.deliver().expect("there is nothing to send");
    assert_fails(outbox.connect(), &format!("cannot reach syslog at {to}: No such file"));
    assert_eq!(outbox.receiver(), None);
}

#[test]
fn what_a_stalled_receiver_has_not_acknowledged_stays_queued() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    let mut outbox = outbox(&format!("tcp:{address}"), "");
    let sent = flood(&mut outbox);
    assert_eq!(outbox.receiver(), Some(address));

    // Peeking leaves the window shut, so this is only what had arrived.
    let mut arrived = vec![0; 1 << 22];
    let length = listener.accept().unwrap().0.peek(&mut arrived).unwrap();
    let lines = arrived[..length].iter().filter(|&&byte| byte == b'\n').count() as u64;
    assert!((1..=lines).contains(&sent), "{sent} counted as sent, {lines} arrived");
}

#[test]
fn a_stalled_local_socket_does_not_hang_the_sender() {
    let site = Site::default();
    let receiver = UnixDatagram::bind(site.path("stalled")).unwrap();
    let sent = flood(&mut outbox(&format!("unix:{}", site.path("stalled").display()), ""));
    receiver.set_nonblocking(true).unwrap();
    assert_eq!(std::iter::from_fn(|| receiver.recv(&mut [0]).ok()).count() as u64, sent);
}

#[test]
fn a_handshake_that_trickles_is_given_up() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let settings = format!("to = 'tls:{}'", listener.local_addr().unwrap());
    let outbox = crate::samples::try_outbox(&settings);
    if !end_to_end::available(outbox.is_ok(), "the system's root certificates") {
        return;
    }
    std::thread::spawn(move || {
        let (mut peer, _) = listener.accept()?;
        peer.read_exact(&mut [0])?;
        let start_of_a_long_record = [22, 3, 3, 0x10, 0];
        peer.write_all(&start_of_a_long_record)?;
        (0..300).try_for_each(|_| {
            std::thread::sleep(Duration::from_millis(100));
            peer.write_all(&[0])
        })
    });
    assert_fails(outbox.unwrap().connect(), "timed out");
}
