//! Fingerprints and server names against those of JA4's authors and of tshark.

use flowmeter::Settings;

use crate::{cases, flows_of, report};

#[test]
fn every_first_hello_gives_the_expected_fingerprints_and_name() {
    let Some(cases) = cases("ja4") else { return };
    let mut hellos = 0;
    for case in cases {
        let flows = case.flows(Settings::OFFLINE);
        for entry in case.expected().iter().filter(|entry| entry["hello"] != 2) {
            let flow = flows_of(entry, &flows).find(|flow| flow.ja4.is_some());
            let flow = flow.unwrap_or_else(|| panic!("{}: no hello for {entry}", case.name));
            let ja4 = entry.get("ja4_by_spec").unwrap_or(&entry["ja4"]);
            assert_eq!(
                [&flow.ja3, &flow.ja4, &flow.server_name].map(Option::as_deref),
                [&entry["ja3"], ja4, &entry["server_name"]].map(|value| value.as_str()),
                "{}",
                case.name
            );
            hellos += 1;
        }
    }
    report(&format!("ja4: all {hellos} first hellos agree"));
    assert!(hellos > 0);
}
