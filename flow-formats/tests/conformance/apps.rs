//! `L7_PROTO` against nDPI's own results.

use flowmeter::Settings;

use crate::{cases, flows_of, report};

#[test]
fn nine_in_ten_flows_get_the_protocol_that_ndpi_reads_from_their_payload() {
    let Some(cases) = cases("apps") else { return };
    let (mut right, mut all) = (0, 0);
    for case in cases {
        let flows = case.flows(Settings::OFFLINE);
        for entry in case.expected().iter().filter(|entry| entry["confidence"] == "DPI") {
            let master = entry["l7_proto"].as_str().unwrap().split('.').next().unwrap();
            let found = flows_of(entry, &flows).next().map(|flow| flow.app.master.to_string());
            all += 1;
            if found.as_deref() == Some(master) {
                right += 1;
            } else {
                println!("{}: {found:?} for {entry}", case.name);
            }
        }
    }
    report(&format!("apps: {right} of {all} flows agree"));
    assert!(all > 0 && right * 10 >= all * 9);
}
