use end_to_end::Site;
use end_to_end::rsyslog::Rsyslog;
use traffic::Attack;

#[test]
fn rsyslog_gets_the_same_alerts_over_each_transport() {
    let site = Site::trained(1.0);
    let Some(rsyslog) = Rsyslog::start(&site) else { return };
    site.record("attacks.pcap", 0.2, 2, &[Attack::Scan]);
    let printed = site.alerts("attacks.pcap");
    assert!(!printed.is_empty());
    let port = rsyslog.port;
    for (round, receiver) in
        ["unix:log.socket".into(), format!("tcp:127.0.0.1:{port}"), format!("udp:127.0.0.1:{port}")]
            .iter()
            .enumerate()
    {
        site.run(&format!("tapwatch run -r attacks.pcap --model model.onnx --alerts {receiver}"))
            .succeeds();
        for (received, printed) in rsyslog.wait_for_alerts((round + 1) * printed.len())
            [round * printed.len()..]
            .iter()
            .zip(&printed)
        {
            // A datagram has room for fewer activities, and is still whole JSON.
            assert_eq!(
                (&received["summary"], &received["activities"][0]),
                (&printed["summary"], &printed["activities"][0])
            );
            assert!(if receiver.starts_with("udp") {
                received.to_string().len() <= 1300
            } else {
                received == printed
            });
        }
    }
}

#[test]
fn a_receiver_that_is_not_there_is_an_error_at_the_start() {
    Site::trained(0.2)
        .run("tapwatch run -r baseline.pcap --model model.onnx --alerts unix:none")
        .is_refused("cannot reach syslog at unix:none");
}
