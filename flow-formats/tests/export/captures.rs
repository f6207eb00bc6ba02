use std::fs;

use flow_formats::export::{COLUMNS, ORIGIN, Settings};
use flow_formats::{Error, Report, Source};
use flowmeter::Event;
use tempfile::NamedTempFile;
use traffic::{Packet, PcapWriter, START_US};

use crate::ROUTER;
use crate::datagrams::*;

const RAW_IP: u32 = 101;

fn read(file: &[u8]) -> Result<(u64, Report), Error> {
    let (path, mut packets) = (NamedTempFile::new().unwrap(), 0);
    fs::write(&path, file).unwrap();
    let source = Source::open_exports(&[path.path().to_owned()], Settings::default())?;
    assert_eq!((source.columns(), source.origin()), (COLUMNS, Some(ORIGIN)));
    let report = source.read_events(flowmeter::Settings::OFFLINE, |event| {
        if let Event::Closed(flow) = event {
            packets += flow.in_pkts + flow.out_pkts;
        }
        Ok::<_, Error>(())
    })?;
    Ok((packets, report))
}

fn capture(packets: &[&[u8]]) -> Vec<u8> {
    let mut writer = PcapWriter::new(Vec::new(), RAW_IP).unwrap();
    packets.iter().for_each(|packet| writer.write(START_US, packet).unwrap());
    writer.finish().unwrap()
}

fn fragments(id: u16) -> Vec<Vec<u8>> {
    let whole = Packet::udp(ROUTER, "192.0.2.9:2055")
        .id(id)
        .payload(netflow5(0, 0, &[CALL, ANSWER]))
        .to_ip();
    let fragment = |(index, body): (u64, &[u8])| {
        let (length, place) = (20 + body.len() as u64, u64::from(index < 2) << 13 | (6 * index));
        [&whole[..2], &pack(&[(length, 2), (id.into(), 2), (place, 2)]), &whole[8..20], body]
            .concat()
    };
    (0..).zip(whole[20..].chunks(48)).map(fragment).collect()
}

#[test]
fn fragments_are_joined_in_any_order() {
    let (one, other, lacking) = (fragments(1), fragments(2), fragments(3));
    let order =
        [&one[0], &other[2], &lacking[0], &one[1], &other[0], &lacking[2], &other[1], &one[2]];
    let (packets, report) = read(&capture(&order.map(Vec::as_slice))).unwrap();
    assert_eq!(
        (packets, report.to_string().as_str()),
        (16, "2 flows from 4 records in 2 datagrams")
    );
    assert!(report.warnings[0].starts_with("1 datagrams are cut"), "{:?}", report.warnings);
}

#[test]
fn other_traffic_is_counted_and_a_flow_file_is_refused() {
    let other = Packet::udp(ROUTER, "192.0.2.9:514").payload("<13>hello").to_ip();
    let summary = read(&capture(&[&other])).unwrap().1.to_string();
    assert_eq!(summary, "0 flows from 0 records in 1 datagrams, 1 not NetFlow, IPFIX or sFlow");
    let refusal = read(b"IN_BYTES,IN_PKTS,L4_DST_PORT\n1,1,80\n").unwrap_err().to_string();
    assert!(refusal.contains("is a flow file, not a capture"), "{refusal}");
}
