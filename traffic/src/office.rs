//! A small office on an ordinary day: twenty desks, five servers and the web.

use std::net::Ipv4Addr;

use fastrand::Rng;

use crate::message::{self, BROWSERS, Client, MAIL_CLIENT};
use crate::wire::{Call, Turn, Wire};

pub const DESKS: u8 = 20;
pub const RESOLVER: Ipv4Addr = Ipv4Addr::new(10, 1, 0, 2);
pub const FILES: Ipv4Addr = Ipv4Addr::new(10, 1, 0, 3);
const MAIL: Ipv4Addr = Ipv4Addr::new(10, 1, 0, 4);
const PRINTER: Ipv4Addr = Ipv4Addr::new(10, 1, 0, 5);
pub const BUILDS: Ipv4Addr = Ipv4Addr::new(10, 1, 0, 6);
const SITES: f64 = 5000.0;

pub fn desk(number: u8) -> Ipv4Addr {
    Ipv4Addr::new(10, 1, 0, 100 + number)
}

pub fn browser(desk: Ipv4Addr) -> Client {
    BROWSERS[usize::from(desk.octets()[3].is_multiple_of(3))]
}

pub fn work(wire: &mut Wire, seconds: f64) {
    for number in 0..DESKS {
        let client = desk(number);
        let call = |time, server, port| Call { time, client, server, port };
        // Some people browse five times as much as others.
        for time in wire.arrivals(90.0 + 90.0 * f64::from(number % 5), 0.0, seconds) {
            browse(wire, client, time);
        }
        for time in wire.beats(300.0, 0.02, 0.0, seconds) {
            let (up, down) = (wire.around(400.0, 1.3), wire.around(1500.0, 4.0));
            wire.tls(call(time, MAIL, 993), MAIL_CLIENT, "mail.office.example", up, down);
        }
        for time in wire.beats(1024.0, 0.01, 0.0, seconds) {
            let [request, reply] = [0x23, 0x24]
                .map(|mode| [vec![mode], vec![0; 39], message::noise(&mut wire.rng, 8)].concat());
            wire.udp(call(time, RESOLVER, 123), request, reply);
        }
        for time in wire.arrivals(900.0, 0.0, seconds) {
            share_file(wire, call(time, FILES, 445));
        }
        for time in wire.arrivals(7200.0, 0.0, seconds) {
            let job = Turn::Up(b"%!PS-Adobe-3.0\n".to_vec(), wire.around(30_000.0, 2.5) as usize);
            wire.tcp(call(time, PRINTER, 9100), [job]);
        }
        if number < 3 {
            for time in wire.arrivals(1800.0, 0.0, seconds) {
                let commands = wire.rng.usize(3..30);
                ssh(wire, call(time, BUILDS, 22), commands);
            }
        }
    }
}

pub fn share_file(wire: &mut Wire, call: Call) {
    let header = [&b"\0\0\0\x40\xfeSMB\x40"[..], &[0; 59]].concat();
    let (up, down) = (wire.around(2000.0, 3.0) as usize, wire.around(20_000.0, 3.0) as usize);
    wire.tcp(call, [Turn::Up(header.clone(), up), Turn::Down(header, down)]);
}

pub fn ssh(wire: &mut Wire, call: Call, commands: usize) {
    let banner = b"SSH-2.0-OpenSSH_9.6\r\n".to_vec();
    let mut turns = vec![
        Turn::Up(banner.clone(), 1500),
        Turn::Down(banner, 1800),
        Turn::Pause(wire.around(2.0, 1.2)),
    ];
    for _ in 0..commands {
        let (answer, pause) = (wire.around(300.0, 3.0) as usize, wire.around(2.0, 2.0).min(40.0));
        turns.extend([Turn::Up(vec![], 100), Turn::Down(vec![], answer), Turn::Pause(pause)]);
    }
    wire.tcp(call, turns);
}

/// A page and the sites that it draws on. A few sites are popular, most are rare, and one in
/// forty visits finds a site down.
fn browse(wire: &mut Wire, client: Ipv4Addr, mut time: f64) {
    for _ in 0..wire.around(2.5, 1.8).ceil() as usize {
        let (name, server) = site(SITES.powf(wire.rng.f64()) as u16);
        wire.dns(Call { time, client, server: RESOLVER, port: 53 }, &name, message::A, server);
        let call = Call { time: time + 0.01, client, server, port: 443 };
        if wire.rng.u8(..40) == 0 {
            wire.probe(call, false);
        } else {
            let (up, down) = (wire.around(700.0, 2.0), wire.around(6000.0, 4.0).min(5e6));
            wire.tls(call, browser(client), &name, up, down);
        }
        time += wire.around(0.2, 3.0);
    }
}

/// The same in every scenario, from the block that RFC 2544 reserves for tests.
pub fn site(rank: u16) -> (String, Ipv4Addr) {
    let mut rng = Rng::with_seed(rank.into());
    let prefix = rng.choice(["www", "cdn", "static", "api", "images.assets"]).unwrap_or_default();
    let length = rng.usize(4..14);
    let word: String = std::iter::repeat_with(|| rng.lowercase()).take(length).collect();
    let [high, low] = rank.to_be_bytes();
    (format!("{prefix}.{word}.example"), Ipv4Addr::new(198, 18, high, low))
}
