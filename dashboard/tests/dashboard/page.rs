//! The page in a real browser. It takes seconds to start, so one test goes through every panel.

use std::iter::repeat_n;

use dashboard::Dashboard;
use serde_json::json;

use crate::browser::{Browser, ENTER, LEFT_ARROW, RIGHT_ARROW};
use crate::fixture::*;

const MARKUP: &str = "<img src=x onerror=document.body.remove()><b>name</b>";

#[test]
fn the_page_shows_what_was_fed() {
    let Some(browser) = Browser::start() else { return };
    let dashboard = start();
    browser.open(&dashboard);
    browser.wait_for("#empty", "Waiting for the first scored flow");
    assert!(browser.texts("main, #silence, #sign-in").is_empty());

    feed_an_hour(&dashboard);
    browser.wait_for("#figures", "3 alerts");
    has_no_word_of_labels(&browser);
    feed_an_attack(&dashboard);
    browser.wait_for("#figures", "Time to detection");

    shows_the_figures(&browser);
    shows_the_charts(&browser);
    shows_the_incidents(&browser);
    tries_other_thresholds(&browser);
    browser.click("label:has(#show-recent)");
    assert_eq!(browser.texts("#heatmap .host"), ["10.1.0.4"], "the other alert is older");
    assert_eq!(browser.complaints(), json!([]));

    notices_silence(&browser);
    asks_for_the_token(&browser);
}

/// Thirty flows in each half minute, of which one in all is above the threshold.
fn feed_an_hour(dashboard: &Dashboard) {
    for step in 0..120 {
        let odd_one = match step {
            10 => (benign(2), 20.0),
            20 => (benign(3), 10.0),
            _ => (benign(1), 4.0),
        };
        let flows = repeat_n((benign(1), 4.0), 29).chain([odd_one]);
        dashboard.digest(digest("eth1", START + step * 30, flows));
    }
    let mut lesser = alert("opened", 2, START + 300);
    lesser["severity"] = json!("low");
    let mut marked_up = alert("worsened", 4, START + 1850);
    marked_up["activities"][0]["server_name"] = json!(MARKUP);
    let probes = json!({
        "timestamp": "2024-01-01T09:10:00Z",
        "event": "probes_from_outside",
        "summary": "9 unusual probes",
    });
    let closing = alert("closed", 2, START + 2100);
    for alert in
        [json!("junk"), probes, lesser, closing, alert("opened", 4, START + 1842), marked_up]
    {
        dashboard.alert(&alert.to_string());
    }
}

fn feed_an_attack(dashboard: &Dashboard) {
    let flows = |score, count| repeat_n((attack(4, START + 1800), score), count);
    dashboard.digest(digest("eth2", START + 1890, flows(100.0, 80).chain(flows(12.0, 10))));
}

fn has_no_word_of_labels(browser: &Browser) {
    let page = browser.texts("body")[0].to_string().to_lowercase();
    assert!(["attack", "onset", "false"].iter().all(|word| !page.contains(word)), "{page}");
}

fn shows_the_figures(browser: &Browser) {
    let header = ["eth1, eth2", "Traffic time 2024-01-01 09:31:30 UTC"];
    assert_eq!(browser.texts("header p"), header);
    let figures = browser.texts("#figures > div");
    assert!(!figures[0].as_str().unwrap().starts_with("Flows per second 0 "), "{}", figures[0]);
    assert_eq!(
        figures[1..],
        [
            "Flows scored 3,690 since the start",
            "Above the threshold 81 2.2% of 3,690",
            "Open incidents 1 3 alerts, 1 false",
            "Time to detection 42 s from the onset at 09:30:00",
        ]
    );
    assert_eq!(browser.texts("#losses"), ["1 malformed message ignored."]);
}

fn shows_the_charts(browser: &Browser) {
    let rates = browser.each("#rate .bar", "it => it.textContent");
    assert_eq!(rates[62], "2024-01-01 09:31:00: 1 flows per second");
    assert_eq!(rates[63], "2024-01-01 09:31:30: 4 flows per second");

    // The charts share their time axis, so the rate's bars say where each half minute is.
    let left = |selector: &str, index: usize| {
        browser.each(selector, "it => it.getBBox().x")[index].as_f64().unwrap()
    };
    let half_minute = |index| left("#rate .bar", index);
    assert_eq!(browser.texts(".onset-label"), ["Onset 09:30:00, detected after 42 s"]);
    assert_eq!(left("#timeline .onset", 0), half_minute(60));
    assert!((half_minute(63)..half_minute(64)).contains(&left("#timeline .dots", 0)));
    let top = |selector| browser.each(selector, "it => it.getBBox().y")[0].as_f64().unwrap();
    let downward = ["#timeline .dots", "#timeline .line", "#timeline .threshold"].map(top);
    assert!(downward.is_sorted(), "{downward:?}");

    assert_eq!(browser.texts("#heatmap .host"), ["10.1.0.4", "10.1.0.2"]);
    assert_eq!(
        browser.texts("#heatmap .cell"),
        [
            "10.1.0.4: 2 alerts from 2024-01-01 09:30:00, high",
            "10.1.0.2: 1 alert from 2024-01-01 09:05:00, low"
        ]
    );
    assert_eq!([0, 1].map(|cell| left("#heatmap .cell", cell)), [60, 10].map(half_minute));

    assert_eq!(browser.texts(".threshold-label"), ["Threshold 16"]);
    let threshold = left("#distribution .threshold", 0);
    let is_flagged = format!("it => it.getBBox().x >= {threshold}");
    assert_eq!(browser.each("#distribution .bar.benign", &is_flagged), [false, false, true]);
    assert_eq!(browser.each("#distribution .bar.attack", &is_flagged), [false, true]);
    assert_eq!(left("#distribution .recent", 0), left("#distribution .bar", 0));
}

fn shows_the_incidents(browser: &Browser) {
    let titles = ["10.1.0.4 high labelled attack", "10.1.0.2 high no attack label"];
    assert_eq!(browser.texts("article h3"), titles);
    browser.wait_for("article.closed", "2024-01-01 09:00:00, closed after 35 min");
    browser.wait_for("article.high", "40 flows on tcp/443 to 203.0.113.9");
    assert_eq!(browser.texts("article.high li"), ["40 flows in 5 min; usual: 2", "a new server"]);
    assert_eq!(browser.texts(".server-name"), [MARKUP, "example.org"]);
    assert!(browser.texts("article img, article b").is_empty());
    assert_eq!(browser.texts("#summaries"), ["2024-01-01 09:10:00: 9 unusual probes"]);
}

/// Eight steps of the slider double the threshold.
fn tries_other_thresholds(browser: &Browser) {
    let shows = |title: &str, counts: [&str; 4], hosts: &[&str]| {
        assert_eq!(browser.texts("#trial-title"), [format!("A threshold of {title} flagged")]);
        assert_eq!(browser.texts("#trial .value"), counts);
        assert_eq!(browser.texts("#trial-hosts li"), hosts);
    };
    browser.press("#slider", &RIGHT_ARROW.repeat(8));
    shows("32 would have", ["80", "1", "80", "0"], &["10.1.0.4"]);
    browser.press("#slider", &LEFT_ARROW.repeat(16));
    shows("8 would have", ["92", "3", "90", "2"], &["10.1.0.4", "10.1.0.2", "10.1.0.3"]);
    browser.click("#reset");
    shows("16 has", ["81", "2", "80", "1"], &["10.1.0.4", "10.1.0.2"]);
}

fn notices_silence(browser: &Browser) {
    browser.set_offline(true);
    browser.wait_for("#silence", "has not answered since");
    browser.set_offline(false);
    end_to_end::wait_for("the notice to go", || browser.texts("#silence").is_empty().then_some(()));
}

fn asks_for_the_token(browser: &Browser) {
    browser.open(&start_with_token(TOKEN).unwrap());
    browser.wait_for("#sign-in", "needs its token");
    browser.press("#token", &format!("wrong{ENTER}"));
    browser.wait_for("#sign-in", "That token was refused");
    browser.press("#token", &format!("{TOKEN}{ENTER}"));
    browser.wait_for("#empty", "Waiting");
    let address = browser.each("body", "() => location.href")[0].to_string();
    assert!(!address.contains(TOKEN), "{address}");
}
