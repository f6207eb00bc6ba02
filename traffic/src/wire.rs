//! Turns conversations into packets.

use std::net::{Ipv4Addr, SocketAddrV4};

use fastrand::Rng;

use crate::message::{self, Client};
use crate::{ACK, FIN, PSH, Packet, RST, SYN};

const SEGMENT: usize = 1460;

pub struct Wire {
    pub rng: Rng,
    pub packets: Vec<Packet>,
}

/// Who calls whom, and when, in seconds.
#[derive(Clone, Copy)]
pub struct Call {
    pub time: f64,
    pub client: Ipv4Addr,
    pub server: Ipv4Addr,
    pub port: u16,
}

/// One side's turn in a conversation: real bytes, then filler.
pub enum Turn {
    Up(Vec<u8>, usize),
    Down(Vec<u8>, usize),
    Pause(f64),
}

impl Wire {
    /// A size or a time around `median`, and off by more than `factor` a third of the time.
    pub fn around(&mut self, median: f64, factor: f64) -> f64 {
        let normal = (0..12).map(|_| self.rng.f64()).sum::<f64>() - 6.0;
        median * factor.powf(normal)
    }

    /// Random times from `start` until `end`, `mean_gap` apart on average.
    pub fn arrivals(&mut self, mean_gap: f64, start: f64, end: f64) -> Vec<f64> {
        let next = |time: &f64| Some(time - mean_gap * (1.0 - self.rng.f64()).ln());
        std::iter::successors(Some(start), next).skip(1).take_while(|&time| time < end).collect()
    }

    /// Times from `start` until `end`, `period` apart give or take `jitter` of it.
    pub fn beats(&mut self, period: f64, jitter: f64, start: f64, end: f64) -> Vec<f64> {
        let first = start + period * self.rng.f64();
        let next = |time: &f64| Some(time + period * (1.0 + jitter * (2.0 * self.rng.f64() - 1.0)));
        std::iter::successors(Some(first), next).take_while(|&time| time < end).collect()
    }

    pub fn udp(&mut self, call: Call, request: Vec<u8>, reply: Vec<u8>) {
        let ([client, server], delay) = (self.ends(call), self.delay(call));
        self.send(Packet::udp(client, server).payload(request), call.time);
        self.send(Packet::udp(server, client).payload(reply), call.time + delay);
    }

    pub fn dns(&mut self, call: Call, name: &str, kind: u16, answer: Ipv4Addr) {
        let (id, ttl) = (self.rng.u16(..), self.rng.u16(20..3600));
        self.udp(
            call,
            message::dns_query(id, name, kind),
            message::dns_answer(id, name, kind, ttl, answer),
        );
    }

    /// A SYN that meets a closed port, or nothing.
    pub fn probe(&mut self, call: Call, is_refused: bool) {
        let ([client, server], sequence) = (self.ends(call), self.rng.u32(..));
        self.send(Packet::tcp(client, server, SYN).seq(sequence), call.time);
        if is_refused {
            self.send(
                Packet::tcp(server, client, RST | ACK).ack(sequence.wrapping_add(1)),
                call.time + 0.001,
            );
        }
    }

    pub fn tls(&mut self, call: Call, client: Client, name: &str, up: f64, down: f64) {
        let hello = Turn::Up(message::client_hello(&mut self.rng, client, name), 0);
        let answer = Turn::Down(message::server_hello(&mut self.rng, client), 2500);
        let pause = Turn::Pause(self.around(0.5, 4.0).min(50.0));
        self.tcp(
            call,
            [
                hello,
                answer,
                Turn::Up(vec![], up as usize),
                Turn::Down(vec![], down as usize),
                pause,
            ],
        );
    }

    pub fn tcp(&mut self, call: Call, turns: impl IntoIterator<Item = Turn>) {
        let (ends, next, delay) =
            (self.ends(call), [self.rng.u32(..), self.rng.u32(..)], self.delay(call));
        let mut session = Session { wire: self, ends, next, delay, time: call.time };
        session.signal([(0, SYN), (1, SYN | ACK), (0, ACK)]);
        for turn in turns {
            match turn {
                Turn::Up(bytes, filler) => session.transfer(0, bytes, filler),
                Turn::Down(bytes, filler) => session.transfer(1, bytes, filler),
                Turn::Pause(seconds) => session.time += seconds,
            }
        }
        session.signal([(0, FIN | ACK), (1, FIN | ACK), (0, ACK)]);
    }

    fn ends(&mut self, call: Call) -> [SocketAddrV4; 2] {
        [
            SocketAddrV4::new(call.client, self.rng.u16(32768..61000)),
            SocketAddrV4::new(call.server, call.port),
        ]
    }

    fn delay(&mut self, call: Call) -> f64 {
        self.around(if call.server.is_private() { 0.001 } else { 0.02 }, 1.6)
    }

    fn send(&mut self, packet: Packet, time: f64) {
        self.packets.push(packet.id(self.rng.u16(..)).at(time));
    }
}

/// An open TCP connection. Side 0 is the client.
struct Session<'a> {
    wire: &'a mut Wire,
    ends: [SocketAddrV4; 2],
    next: [u32; 2],
    delay: f64,
    time: f64,
}

impl Session<'_> {
    fn signal(&mut self, steps: [(usize, u8); 3]) {
        for (side, flags) in steps {
            self.segment(side, flags, Vec::new(), 0);
            self.time += self.delay / 2.0;
        }
    }

    fn transfer(&mut self, side: usize, mut bytes: Vec<u8>, mut filler: usize) {
        for count in 1.. {
            let length = filler.min(SEGMENT - bytes.len());
            filler -= length;
            self.segment(
                side,
                if filler == 0 { PSH | ACK } else { ACK },
                std::mem::take(&mut bytes),
                length,
            );
            if filler == 0 || count % 8 == 0 {
                self.time += self.delay / 2.0;
                self.segment(1 - side, ACK, Vec::new(), 0);
            }
            if filler == 0 {
                break;
            }
        }
    }

    fn segment(&mut self, side: usize, flags: u8, bytes: Vec<u8>, filler: usize) {
        let length = (bytes.len() + filler) as u32 + u32::from(flags & (SYN | FIN) != 0);
        let packet = Packet::tcp(self.ends[side], self.ends[1 - side], flags)
            .payload(bytes)
            .carrying(filler);
        self.time += 0.000_05;
        self.wire.send(packet.seq(self.next[side]).ack(self.next[1 - side]), self.time);
        self.next[side] = self.next[side].wrapping_add(length);
    }
}
