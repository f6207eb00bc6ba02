use end_to_end::sensor::Sensor;
use end_to_end::{Site, ask, wait_for};
use serde_json::Value;
use traffic::Attack;

#[test]
fn the_dashboard_of_a_file_has_all_its_flows_and_its_incident_and_needs_a_token_beyond_loopback() {
    let site = Site::trained(2.0);
    site.record("later.pcap", 6.0, 2, &[Attack::Scan]);
    let run = "tapwatch run -r later.pcap --model model.onnx --alerts - --dashboard";
    let sensor = Sensor::spawn(&site, &mut site.command(&format!("{run} 127.0.0.1:0")));
    sensor.wait_for_log("stays until");
    let (log, flows) = (sensor.log(), site.scores("later.pcap").len());
    let address = log.split_once("http://").and_then(|(_, rest)| rest.split('/').next()).unwrap();
    let state = wait_for("every flow", || {
        let answer = ask(address, "GET /state.json HTTP/1.1\r\nHost: localhost\r\n\r\n").unwrap();
        let state = answer.split_once("\r\n\r\n").unwrap().1.to_owned();
        state
            .contains(&format!("\"flows\":{flows},"))
            .then(|| serde_json::from_str::<Value>(&state).unwrap())
    });
    assert!(
        state.to_string().contains(&format!("\"host\":\"{}\"", Attack::Scan.host())),
        "{state}"
    );

    assert!(!site.run(&format!("{run} 0.0.0.0:0")).says("token").is_success);
}
