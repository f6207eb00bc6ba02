//! Zeek's profile of the meter, and the transactions that it gives.

use flowmeter::transcript::{Detail, Http};
use traffic::{ACK, FIN, Packet, SYN};

use crate::wire::{DOWN, NAME, Tcp, UP, datagrams, dns, gzip, http_turns, tls_turns};
use crate::{down, transactions, up};

/// The details of one kind.
macro_rules! all {
    ($kind:ident, $packets:expr) => {
        Vec::from_iter(transactions($packets).0.into_iter().filter_map(|transaction| {
            if let Detail::$kind(detail) = transaction.detail { Some(detail) } else { None }
        }))
    };
}

fn text(bytes: &Option<Vec<u8>>) -> &str {
    str::from_utf8(bytes.as_deref().unwrap_or(b"-")).unwrap()
}

#[test]
fn connections_end_by_zeeks_timeouts() {
    let opened = Tcp(8000).handshake();
    let closed = [opened.clone(), vec![up(FIN | ACK), down(FIN | ACK)]].concat();
    let echo = Packet::udp("10.0.0.1:40000", "10.0.0.2:7");
    let cases = [
        (vec![up(SYN)], up(SYN), 5.0),
        (opened, up(ACK), 300.0),
        (closed, up(ACK), 5.0),
        (vec![echo.clone()], echo, 60.0),
    ];
    for (before, last, timeout) in cases {
        for (silence, connections) in [(timeout - 0.1, 1), (timeout + 0.1, 2)] {
            let packets = [before.clone(), vec![last.clone().at(silence)]].concat();
            assert_eq!(all!(Connection, &packets).len(), connections, "{silence}");
        }
    }
}

#[test]
fn a_connection_has_no_limit_to_its_length_and_counts_its_duplicates() {
    let packets = Vec::from_iter((0..40).map(|step| up(ACK).at(f64::from(step / 2) * 50.0)));
    let [connection] = all!(Connection, &packets).try_into().unwrap();
    assert_eq!((connection.duration_us, connection.endpoints[0].packets), (950_000_000, 40));
}

#[test]
fn a_servers_port_turns_a_connection_round_unless_it_sends_a_broadcast() {
    for (to, port) in [("10.0.0.1:40000", 123), ("255.255.255.255:40000", 40000)] {
        let (found, _) = transactions(&[Packet::udp("10.0.0.2:123", to)]);
        assert_eq!(found[0].connection.dst.port(), port);
    }
}

#[test]
fn dns_responses_find_their_queries() {
    let answer = dns(2, &[(5, 30, &[0xc0, 16]), (1, 60, &[192, 0, 2, 1])]);
    let packets = datagrams(53, &[(UP, dns(1, &[])), (UP, dns(2, &[])), (DOWN, answer)]);
    let [answered, unanswered] = all!(Dns, &packets).try_into().unwrap();
    let answers = Vec::from_iter(answered.answers.into_iter().flatten().map(|answer| answer.text));
    assert_eq!((answered.id, text(&answered.name)), (2, NAME));
    assert_eq!(answers, [&b"example.com"[..], b"192.0.2.1"]);
    assert_eq!((unanswered.id, unanswered.response_flags), (1, None));
}

#[test]
fn a_handshake_names_its_certificate() {
    let packets = Tcp(443).talk(&tls_turns("Root", NAME));
    let ([tls], [certificate]) =
        (all!(Tls, &packets).try_into().unwrap(), all!(Certificate, &packets).try_into().unwrap());
    assert_eq!(tls.cipher.as_deref(), Some("TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256"));
    assert_eq!((tls.history.as_str(), tls.is_established), ("CsxIi", true));
    assert_eq!(tls.chains, [vec![], vec![certificate.fingerprint]]);
    assert_eq!(
        (certificate.issuer.as_str(), certificate.key_algorithm.as_str()),
        ("CN=Root", "ED25519")
    );
}

#[test]
fn http_bodies_are_decoded_and_hashed_and_secrets_are_dropped() {
    let [post, head] = all!(Http, &Tcp(80).talk(&http_turns())).try_into().unwrap();
    let Http { uri, username, bodies: [upload, download], interim_status, .. } = *post.clone();
    assert_eq!((text(&uri), text(&username), interim_status.unwrap().0), ("/a b", "ann", 100));
    assert_eq!((text(&upload.files[0].name), upload.files[0].seen_bytes), ("a;b.txt", 6));
    let hashes = download.files[0].hashes.clone().unwrap();
    assert_eq!((download.length, &hashes.sha256[..4]), (3, &[0xba, 0x78, 0x16, 0xbf][..]));
    assert_eq!((head.depth, head.status.unwrap().0), (2, 404));
    let secret = format!("{:?}", b"secret");
    assert!(!format!("{post:?}").contains(secret.trim_matches(['[', ']'])));
}

#[test]
fn neither_a_password_in_a_uri_nor_a_stray_body_is_reported() {
    let request = b"POST http://ann:secret@host:80/a:b@c HTTP/1.1\r\n\r\npassword secret\r\n";
    let [http] = all!(Http, &Tcp(3128).talk(&[(UP, request.into())])).try_into().unwrap();
    assert_eq!(text(&http.uri), "http://ann@host:80/a:b@c");
}

#[test]
fn a_gap_in_a_body_costs_the_file_its_hashes_and_no_more() {
    let mut turns = http_turns();
    turns[1] = (DOWN, b"HTTP/1.1 200 OK\r\nContent-Length: 5\r\n\r\n12".into());
    turns.insert(2, (DOWN, b"345".into()));
    let mut packets = Tcp(80).talk(&turns);
    packets.remove(4);
    let file = all!(File, &packets).remove(1);
    assert_eq!((file.seen_bytes, file.missing_bytes, file.hashes), (2, 3, None));
    assert_eq!(all!(Http, &packets)[1].status.as_ref().unwrap().0, 404);
}

#[test]
fn a_compression_bomb_is_cut_short_and_counted() {
    let head = b"HTTP/1.1 200 OK\r\nContent-Encoding: gzip\r\n\r\n";
    let packets = Tcp(80).talk(&[(DOWN, [head.into(), gzip(&vec![0; 8 << 20])].concat())]);
    assert_eq!(transactions(&packets).1.payload_overflows, 1);
    let [file] = all!(File, &packets).try_into().unwrap();
    assert!(file.seen_bytes < 2 << 20 && file.hashes.is_none());
}
