//! The Host check and the token.

use dashboard::{Dashboard, Settings};

use crate::fixture::*;

fn refusal(started: anyhow::Result<Dashboard>) -> String {
    format!("{:#}", started.err().expect("a refusal"))
}

#[test]
fn only_known_names_and_addresses_are_served() {
    let settings = Settings { allowed_hosts: vec!["tap1.example".into()], ..on_loopback() };
    let dashboard = Dashboard::start(&settings).unwrap();
    let known = ["localhost", "localhost:9479", "127.0.0.1:80", "[::1]", "TAP1.example:443"];
    let foreign = ["other.example", "localhost.example", "127.0.0.1.example", "[other.example]"];
    for (names, status) in [(&known[..], 200), (&foreign[..], 403)] {
        for (name, path) in names.iter().flat_map(|&name| [(name, "/"), (name, "/state.json")]) {
            assert_eq!(get(&dashboard, path, &[("Host", name)]).status(), status, "{name}{path}");
        }
    }
}

#[test]
fn data_needs_the_token_in_its_header() {
    let dashboard = start_with_token(TOKEN).unwrap();
    let status = |offer: &str| get(&dashboard, "/state.json", &[("Authorization", offer)]).status();
    assert_eq!(status(&format!("Bearer {TOKEN}")), 200);
    for wrong in ["Bearer", TOKEN, &format!("Bearer {TOKEN}s"), "Bearer a-token-for-the-tesTs"] {
        assert_eq!(status(wrong), 401, "{wrong}");
    }
    assert_eq!(get(&dashboard, &format!("/state.json?token={TOKEN}"), &[]).status(), 401);
}

#[test]
fn unsafe_settings_are_refused_before_anything_listens() {
    let everywhere = Settings { listen: Some(([0, 0, 0, 0], 0).into()), ..on_loopback() };
    assert!(refusal(Dashboard::start(&everywhere)).contains("needs a token"));
    let with_port = Settings { allowed_hosts: vec!["tap1.example:80".into()], ..on_loopback() };
    assert!(refusal(Dashboard::start(&with_port)).contains("without a scheme or a port"));
    for weak in ["", "hunter2", "hunter2 hunter2 hunter2", &"hunter2".repeat(999)] {
        let words = refusal(start_with_token(weak));
        assert!(words.contains("must be 16 to 1024") && !words.contains("hunter2"), "{words}");
    }
}

#[test]
fn a_port_in_use_is_named() {
    let listen = start().address();
    let words = refusal(Dashboard::start(&Settings { listen: Some(listen), ..on_loopback() }));
    assert!(words.contains(&format!("cannot serve the dashboard on {listen}")), "{words}");
}

#[test]
fn only_the_pages_files_are_served_and_under_a_policy() {
    let dashboard = start();
    let page = get(&dashboard, "/", &[]);
    let policy = page.headers()["Content-Security-Policy"].to_str().unwrap();
    assert!(policy.starts_with("default-src 'none'") && !policy.contains("unsafe"), "{policy}");
    assert_eq!(get(&dashboard, "/../Cargo.toml", &[]).status(), 404);
}
