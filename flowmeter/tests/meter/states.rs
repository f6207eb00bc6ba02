//! `CONN_STATE`, `HISTORY` and the bins of gaps.

use traffic::{ACK, FIN, Packet, RST, SYN};

use crate::{CLIENT, SERVER, down, flows, only, up};

#[test]
fn each_course_of_a_connection_has_zeeks_state_and_history() {
    let opened = |rest: &[Packet]| {
        [&[up(SYN), down(SYN | ACK).ack(1), up(ACK).seq(1).ack(1)], rest].concat()
    };
    let [asks, tells] = [up, down].map(|side| move |flags: u8| side(flags | ACK).seq(1).ack(1));
    let [there, back] = [Packet::udp(CLIENT, SERVER), Packet::udp(SERVER, CLIENT)];
    let courses = [
        (vec![up(SYN), up(SYN).at(1.0)], "S0", "S"),
        (vec![up(SYN), down(RST | ACK)], "REJ", "Sr"),
        (vec![up(SYN), up(RST).seq(1)], "RSTOS0", "SR"),
        (vec![up(SYN), up(FIN).seq(1)], "SH", "SF"),
        (vec![up(RST)], "OTH", "R"),
        (vec![up(ACK).carrying(1)], "OTH", "D"),
        (vec![up(SYN | FIN)], "SH", "Q"),
        (vec![down(SYN | ACK), asks(0)], "S1", "^hA"),
        (opened(&[]), "S1", "ShA"),
        (opened(&[asks(FIN)]), "S2", "ShAF"),
        (opened(&[tells(FIN)]), "S3", "ShAf"),
        (opened(&[asks(FIN), tells(FIN), asks(RST)]), "SF", "ShAFfR"),
        (opened(&[asks(RST)]), "RSTO", "ShAR"),
        (opened(&[tells(RST)]), "RSTR", "ShAr"),
        (opened(&[asks(0).carrying(5), asks(0).carrying(5).at(1.0)]), "S1", "ShADT"),
        (opened(&[tells(0).ack(100).window(0)]), "S1", "ShAawG"),
        (vec![there.clone()], "S0", "D"),
        (vec![there, back], "SF", "Dd"),
        (vec![Packet::icmp("10.0.0.1", "10.0.0.2", 8, 0)], "OTH", ""),
    ];
    for (packets, state, history) in courses {
        let flow = only(flows(&packets));
        assert_eq!((flow.conn_state.unwrap().name(), flow.history.as_str()), (state, history));
    }
}

#[test]
fn gaps_fall_in_bins_by_powers_of_ten() {
    let gaps_us =
        [0, 0, 9, 10, 999, 1000, 9999, 10_000, 100_000, 9_999_999, 10_000_000, 50_000_000];
    let (mut time_us, mut id) = (0, 0);
    let flow = only(flows(&gaps_us.map(|gap| {
        (time_us, id) = (time_us + gap, id + 1);
        up(ACK).id(id).at(f64::from(time_us) / 1e6)
    })));
    let short =
        [flow.gaps_under_10us, flow.gaps_under_100us, flow.gaps_under_1ms, flow.gaps_under_10ms];
    let long = [flow.gaps_under_100ms, flow.gaps_under_1s, flow.gaps_under_10s, flow.gaps_from_10s];
    assert_eq!((short, long), ([2, 1, 1, 2], [1, 1, 1, 2]));
    assert_eq!(flow.community_id, flow.compute_community_id());
}
