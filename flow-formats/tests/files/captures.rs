use flowmeter::Origin;
use traffic::{Packet, pcap};

use crate::samples::packets;
use crate::{Folder, gzip, read, refusal};

const ETHERNET: u16 = 1;
const RAW_IP: u16 = 101;

/// Writes the numbers of a capture in one byte order.
#[derive(Clone, Copy)]
pub struct Order {
    pub is_big_endian: bool,
}

const ORDERS: [Order; 2] = [Order { is_big_endian: false }, Order { is_big_endian: true }];

impl Order {
    fn words(self, words: &[u32]) -> Vec<u8> {
        let bytes = if self.is_big_endian { u32::to_be_bytes } else { u32::to_le_bytes };
        words.iter().copied().flat_map(bytes).collect()
    }

    /// Two 16-bit numbers as the word that holds them in this order.
    fn pair(self, first: u16, second: u16) -> u32 {
        let [high, low] = if self.is_big_endian { [first, second] } else { [second, first] };
        u32::from(high) << 16 | u32::from(low)
    }

    fn pcap(self, magic: u32, ticks_per_us: u32, packets: &[Packet]) -> Vec<u8> {
        let mut bytes = self.words(&[magic, self.pair(2, 4), 0, 0, 65535, ETHERNET.into()]);
        for packet in packets {
            let (frame, time_us) = (packet.to_ethernet(), packet.time_us);
            let (ticks, length) = ((time_us % 1_000_000) as u32 * ticks_per_us, frame.len() as u32);
            bytes.extend(self.words(&[(time_us / 1_000_000) as u32, ticks, length, length]));
            bytes.extend(frame);
        }
        bytes
    }

    fn block(self, kind: u32, words: &[u32], data: &[u8]) -> Vec<u8> {
        let padding = vec![0; data.len().next_multiple_of(4) - data.len()];
        let length = (12 + 4 * words.len() + data.len() + padding.len()) as u32;
        [&self.words(&[kind, length]), &self.words(words), data, &padding, &self.words(&[length])]
            .concat()
    }

    /// Each interface is a link type and a time resolution, and takes its turn with the packets.
    pub fn section(self, interfaces: &[(u16, u8)], packets: &[Packet]) -> Vec<u8> {
        let mut bytes = self.block(0x0a0d_0d0a, &[0x1a2b_3c4d, self.pair(1, 0), !0, !0], &[]);
        for &(link, resolution) in interfaces {
            let words = [self.pair(link, 0), 65535, self.pair(9, 1)];
            bytes.extend(self.block(1, &words, &[resolution, 0, 0, 0, 0, 0, 0, 0]));
        }
        bytes.extend(self.block(0x0bad_0000, &[], b"a block of an unknown kind"));
        for (packet, (id, &(link, resolution))) in packets.iter().zip((0..).zip(interfaces).cycle())
        {
            let frame = if link == RAW_IP { packet.to_ip() } else { packet.to_ethernet() };
            let base: u128 = if resolution < 0x80 { 10 } else { 2 };
            let ticks =
                u128::from(packet.time_us) * base.pow((resolution & 0x7f).into()) / 1_000_000;
            let length = frame.len() as u32;
            bytes.extend(self.block(
                6,
                &[id, (ticks >> 32) as u32, ticks as u32, length, length],
                &frame,
            ));
        }
        bytes
    }
}

#[test]
fn a_capture_gives_its_flows() {
    let reading = read(pcap(&packets(2)));
    let shapes =
        reading.each(|flow| (flow.start_ms, flow.duration_ms, flow.in_bytes, flow.out_pkts));
    assert_eq!(shapes, [(1_704_099_600_000, 500, 179, 1), (1_704_099_601_000, 500, 179, 1)]);
    assert_eq!(
        (reading.origin, reading.report.meter.unwrap().packets),
        (Some(Origin::Tapwatch), 6)
    );
}

#[test]
fn pcap_reads_in_both_byte_orders_and_both_resolutions() {
    let packets = packets(3);
    for order in ORDERS {
        for (magic, ticks_per_us) in [(0xa1b2_c3d4, 1), (0xa1b2_3c4d, 1000)] {
            assert_eq!(
                read(order.pcap(magic, ticks_per_us, &packets)).flows,
                read(pcap(&packets)).flows
            );
        }
    }
}

#[test]
fn each_pcapng_section_has_its_own_byte_order_and_interfaces() {
    let packets = packets(6);
    for (one, other) in itertools::iproduct!(ORDERS, ORDERS) {
        let first = one.section(&[(ETHERNET, 6), (RAW_IP, 9)], &packets[..8]);
        let second =
            other.section(&[(RAW_IP, 0x80 | 10), (ETHERNET, 3), (ETHERNET, 9)], &packets[8..]);
        assert_eq!(read([first, second].concat()).flows, read(pcap(&packets)).flows);
    }
}

#[test]
fn rotated_captures_follow_each_other_whatever_their_names() {
    let packets = packets(3000);
    let folder = Folder::with(&[
        ("tap.pcap10", pcap(&packets[5000..])),
        ("tap.pcap9.gz", gzip(pcap(&packets[1..5000]))),
        ("yesterday/tap.pcap", pcap(&packets[..1])),
        ("without-packets.pcap", pcap([])),
    ]);
    assert_eq!(folder.read().flows, read(pcap(&packets)).flows);
}

#[test]
fn the_two_directions_of_a_tap_join() {
    let packets = packets(5);
    let side =
        |is_server| pcap(packets.iter().filter(|packet| (packet.src.port() == 443) == is_server));
    let folder = Folder::with(&[("down.pcap", side(true)), ("up.pcap", side(false))]);
    assert_eq!(folder.read().flows, read(pcap(&packets)).flows);
}

#[test]
fn packets_in_two_overlapping_captures_count_once() {
    let packets = packets(5);
    let reading = Folder::with(&[("a", pcap(&packets[..10])), ("b", pcap(&packets[6..]))]).read();
    assert_eq!(reading.flows, read(pcap(&packets)).flows);
    assert_eq!(reading.report.meter.unwrap().duplicates, 4);
}

#[test]
fn a_cut_capture_gives_its_flows_so_far_and_says_where_it_ends() {
    let packets = packets(3);
    let pcapng = |packets: &[Packet]| ORDERS[0].section(&[(ETHERNET, 6)], packets);
    for [whole, intact] in
        [[9, 7].map(|n| pcap(&packets[..n])), [9, 7].map(|n| pcapng(&packets[..n]))]
    {
        for extra in [1, 15, 40] {
            let reading = read(&whole[..intact.len() + extra]);
            assert_eq!(reading.flows, read(&intact).flows);
            reading.assert_warns(&format!("is cut short in the packet at byte {};", intact.len()));
        }
    }
}

#[test]
fn a_cut_gzipped_capture_does_too() {
    let whole = gzip(pcap(&packets(300)));
    let reading = read(&whole[..whole.len() / 2]);
    assert!((100..200).contains(&reading.flows.len()));
    reading.assert_warns("is cut short");
}

#[test]
fn a_malformed_packet_is_counted_and_skipped() {
    let mut bytes = pcap(&packets(2));
    let ip_header = 24 + 16 + 14;
    bytes[ip_header] = 0x41;
    let reading = read(bytes);
    assert_eq!(reading.report.to_string(), "2 flows from 6 packets, 1 malformed");
}

#[test]
fn a_broken_capture_is_refused_with_its_place() {
    let whole = pcap(&packets(1));
    let with =
        |at: usize, word: u32| [&whole[..at], &word.to_le_bytes(), &whole[at + 4..]].concat();
    assert_eq!(refusal(&whole[..10]), "is damaged: it ends inside its header");
    assert_eq!(
        refusal(with(32, 1 << 30)),
        "byte 24: is damaged: a record claims an impossible length"
    );
    assert!(refusal(with(20, 147)).contains("link type 147"));
    assert!(refusal(ORDERS[0].section(&[(147, 6)], &packets(1))).contains("link type 147"));
}
