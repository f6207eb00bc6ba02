//! A program of its own, because it replaces the allocator with one that counts.

use flowmeter::{Frame, LinkType, Meter, Settings};
use traffic::{ACK, Packet, SYN};

#[test]
fn a_packet_of_a_known_flow_allocates_nothing() {
    let frames = |flags, seconds| {
        let packet =
            |port| Packet::tcp(format!("10.0.0.1:{port}"), "10.0.0.2:9", flags).at(seconds);
        Vec::from_iter((1..1000).map(packet).map(|packet| (packet.time_us, packet.to_ethernet())))
    };
    let mut meter = Meter::new(Settings::SENSOR);
    let mut allocations = |frames: Vec<(u64, Vec<u8>)>| {
        let counted = allocation_counter::measure(|| {
            for (time_us, bytes) in &frames {
                let frame =
                    Frame { time_us: *time_us, link: LinkType::Ethernet, wire_length: 0, bytes };
                meter.handle_frame(&frame, &mut drop);
            }
        });
        counted.count_total
    };
    assert_ne!(allocations(frames(SYN, 0.0)), 0);
    assert_eq!(allocations((1..100).flat_map(|second| frames(ACK, second.into())).collect()), 0);
}
