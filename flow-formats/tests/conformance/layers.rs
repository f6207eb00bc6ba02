//! Packet and byte totals against tshark's, over link types, extension headers and tunnels.

use std::collections::BTreeMap;

use flowmeter::Settings;

use crate::{cases, ends_of_entry, ends_of_flow};

const IP_IN_IP: [u64; 2] = [4, 41];

#[test]
fn each_direction_of_the_innermost_layer_has_tsharks_totals() {
    for case in cases("layers").unwrap_or_default() {
        let mut expected = BTreeMap::new();
        for entry in case.expected() {
            let [protocol, packets, bytes] =
                ["proto", "packets", "bytes"].map(|key| entry[key].as_u64().unwrap());
            if !IP_IN_IP.contains(&protocol) {
                expected.insert((ends_of_entry(&entry), protocol), (packets, bytes));
            }
        }
        let mut found = BTreeMap::<_, (u64, u64)>::new();
        for flow in case.flows(Settings { keep_duplicates: true, ..Settings::OFFLINE }) {
            let [src, dst] = ends_of_flow(&flow);
            for (ends, packets, bytes) in [
                ([src, dst], flow.in_pkts, flow.in_bytes),
                ([dst, src], flow.out_pkts, flow.out_bytes),
            ] {
                let total = found.entry((ends, u64::from(flow.protocol))).or_default();
                *total = (total.0 + packets, total.1 + bytes);
            }
        }
        found.retain(|_, (packets, _)| *packets > 0);
        assert_eq!(found, expected, "{}", case.name);
    }
}
