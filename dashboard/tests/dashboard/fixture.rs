//! A dashboard on loopback, and what the tests feed it.

use std::net::Ipv4Addr;
use std::time::Duration;

use dashboard::{Dashboard, Digest, Digester, Settings};
use end_to_end::Site;
use flowmeter::Flow;
use serde_json::{Value, json};
use ureq::Agent;
use ureq::http::Response;

/// 1 January 2024, 09:00 UTC.
pub const START: u64 = 1_704_099_600;
pub const THRESHOLD: f32 = 16.0;
pub const TOKEN: &str = "a-token-for-the-tests";

pub fn on_loopback() -> Settings {
    Settings { listen: Some((Ipv4Addr::LOCALHOST, 0).into()), ..Settings::default() }
}

pub fn start() -> Dashboard {
    Dashboard::start(&on_loopback()).unwrap()
}

pub fn start_with_token(token: &str) -> anyhow::Result<Dashboard> {
    let site = Site::default();
    site.write("token", format!("{token}\n"));
    Dashboard::start(&Settings { token_file: Some(site.path("token")), ..on_loopback() })
}

pub fn host(number: u32) -> Ipv4Addr {
    Ipv4Addr::from_bits(0x0a01_0000 + number)
}

pub fn benign(number: u32) -> Flow {
    Flow { src: host(number).into(), ..Flow::default() }
}

pub fn attack(number: u32, start: u64) -> Flow {
    Flow { label: 1, start_ms: start * 1000 + 500, ..benign(number) }
}

pub fn digest(source: &str, second: u64, flows: impl IntoIterator<Item = (Flow, f32)>) -> Digest {
    let mut digester = Digester::new(source.into(), THRESHOLD);
    digester.tick(second);
    flows.into_iter().for_each(|(flow, score)| digester.add(&flow, score));
    digester.finish().unwrap()
}

/// From the manual, which the tests of `siem` hold to what is really sent.
pub fn documented(event: &str) -> Value {
    let manual = include_str!("../../../docs/alerts.md").lines();
    let mut examples = manual.filter_map(|line| serde_json::from_str::<Value>(line).ok());
    examples.find(|example| example["event"] == event).unwrap()
}

pub fn alert(stage: &str, number: u32, second: u64) -> Value {
    let time = |second| jiff::Timestamp::from_second(second as i64).unwrap().to_string();
    let mut alert = documented("incident_opened");
    alert["event"] = json!(format!("incident_{stage}"));
    alert["host"] = json!(host(number));
    alert["id"] = json!(format!("{}@{START}", host(number)));
    alert["since"] = json!(time(START));
    alert["timestamp"] = json!(time(second));
    alert
}

pub fn client() -> Agent {
    let config = Agent::config_builder().proxy(None).http_status_as_error(false);
    config.timeout_global(Some(Duration::from_secs(50))).build().into()
}

pub fn get(dashboard: &Dashboard, path: &str, headers: &[(&str, &str)]) -> Response<String> {
    let request = client().get(format!("http://{}{path}", dashboard.address()));
    let request = headers.iter().fold(request, |it, &(name, value)| it.header(name, value));
    request.call().unwrap().map(|mut body| body.read_to_string().unwrap())
}

/// With all that has been fed.
pub fn state(dashboard: &Dashboard) -> Value {
    dashboard.outcome();
    serde_json::from_str(get(dashboard, "/state.json", &[]).body()).unwrap()
}

pub fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap()
}
