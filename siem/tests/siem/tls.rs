use end_to_end::rsyslog::Rsyslog;
use end_to_end::{Site, available};

use crate::rsyslog::{assert_outage_loses_nothing, assert_understands};
use crate::samples::{assert_fails, counters, numbered, outbox, try_outbox};

const MAKE_CERTIFICATES: &str = "set -e
    new() {
        openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes \
            -subj /CN=$1 -keyout $1.key -out $1.pem ${@:2}
    }
    signed='-CA ca.pem -CAkey ca.key -addext basicConstraints=CA:FALSE'
    new ca
    new stranger
    new sensor $signed
    new receiver $signed -addext subjectAltName=IP:127.0.0.1";
const ANY_CLIENT: &str = "anon";
const SIGNED_CLIENTS: &str = "x509/certvalid";

/// With the certificate `name`.
fn start<'a>(site: &'a Site, name: &str, clients: &str) -> Option<(Rsyslog<'a>, String)> {
    let has_tools = site.shell("command -v openssl && ls /usr/lib/*/rsyslog/lmnsd_gtls.so");
    available(has_tools.is_success, "openssl and rsyslog-gnutls").then_some(())?;
    site.shell(MAKE_CERTIFICATES).succeeds();
    let folder = site.path("").display().to_string();
    let parameters = format!(
        r#"streamDriver.name="gtls" streamDriver.mode="1" streamDriver.authMode="{clients}"
        streamDriver.CAFile="{folder}ca.pem" streamDriver.certFile="{folder}{name}.pem"
        streamDriver.keyFile="{folder}{name}.key""#
    );
    let rsyslog = Rsyslog::start_with(site, &parameters)?;
    let to = format!("tls:127.0.0.1:{}", rsyslog.port);
    Some((rsyslog, to))
}

fn trusting(site: &Site, name: &str) -> String {
    format!("ca_file = '{}.pem'\n", site.path(name).display())
}

fn showing(site: &Site, certificate: &str, key: &str) -> String {
    let [certificate, key] = [certificate, key].map(|name| site.path(name).display().to_string());
    trusting(site, "ca") + &format!("cert_file = '{certificate}.pem'\nkey_file = '{key}.key'")
}

#[track_caller]
fn assert_not_sent(to: &str, settings: &str, words: &str) {
    let mut outbox = outbox(to, settings);
    outbox.push(numbered(1));
    assert_fails(outbox.deliver(), words);
    assert_eq!(outbox.counters(), counters(0, 1, 0));
}

#[test]
fn rsyslog_understands_tls_with_both_framings() {
    let site = Site::default();
    let Some((rsyslog, to)) = start(&site, "receiver", ANY_CLIENT) else { return };
    let ways = ["", "framing = 'newline'"].map(|more| (to.clone(), trusting(&site, "ca") + more));
    assert_understands(&rsyslog, &ways);
}

#[test]
fn a_receiver_that_checks_clients_misses_nothing_in_an_outage() {
    let site = Site::default();
    let Some((mut rsyslog, to)) = start(&site, "receiver", SIGNED_CLIENTS) else { return };
    assert_outage_loses_nothing(&mut rsyslog, outbox(&to, &showing(&site, "sensor", "sensor")));
}

#[test]
fn a_receiver_that_no_trusted_authority_signed_gets_nothing() {
    let site = Site::default();
    let Some((_rsyslog, to)) = start(&site, "receiver", ANY_CLIENT) else { return };
    assert_not_sent(&to, &trusting(&site, "stranger"), "UnknownIssuer");
    if available(try_outbox("to = 'tls:siem'").is_ok(), "the system's root certificates") {
        assert_not_sent(&to, "", "UnknownIssuer");
    }
}

#[test]
fn a_receiver_with_another_s_certificate_gets_nothing() {
    let site = Site::default();
    let Some((_rsyslog, to)) = start(&site, "sensor", ANY_CLIENT) else { return };
    assert_not_sent(&to, &trusting(&site, "ca"), "not valid for name");
}

#[test]
fn a_sensor_that_the_receiver_turns_away_keeps_its_alerts() {
    let site = Site::default();
    let Some((_rsyslog, to)) = start(&site, "receiver", SIGNED_CLIENTS) else { return };
    assert_not_sent(&to, &trusting(&site, "ca"), "cannot reach syslog at tls:");
    let mismatched = format!("to = '{to}'\n{}", showing(&site, "sensor", "stranger"));
    assert_fails(try_outbox(&mismatched), "cannot use cert_file with key_file");
}
