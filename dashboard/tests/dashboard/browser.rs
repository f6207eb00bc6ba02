//! Headless Chromium, driven over WebDriver.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use dashboard::Dashboard;
use end_to_end::{available, wait_for};
use serde_json::{Value, json};

use crate::fixture::{client, list};

pub const RIGHT_ARROW: &str = "\u{e014}";
pub const LEFT_ARROW: &str = "\u{e012}";
pub const ENTER: &str = "\u{e007}";

const ARGUMENTS: [&str; 6] = [
    "--headless",
    // Chromium's sandbox does not start for root, or in most containers.
    "--no-sandbox",
    "--disable-gpu",
    "--window-size=1400,1000",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
];

pub struct Browser {
    driver: Child,
    url: String,
}

impl Browser {
    pub fn start() -> Option<Self> {
        let driver = Command::new("chromedriver").arg("--port=0").stdout(Stdio::piped()).spawn();
        available(driver.is_ok(), "Debian's chromium and chromium-driver");
        let mut driver = driver.ok()?;
        let port = BufReader::new(driver.stdout.as_mut().unwrap()).lines().find_map(|line| {
            Some(line.ok()?.split_once("successfully on port ")?.1.replace('.', ""))
        });
        let url = format!("http://127.0.0.1:{}/session", port.expect("chromedriver starts"));
        let mut browser = Self { driver, url };
        let options = json!({"goog:chromeOptions": {"args": ARGUMENTS}});
        let session = browser.post("", json!({"capabilities": {"alwaysMatch": options}}));
        browser.url += &format!("/{}", session["sessionId"].as_str().unwrap());
        Some(browser)
    }

    pub fn open(&self, dashboard: &Dashboard) {
        self.post("/url", json!({"url": format!("http://{}/", dashboard.address())}));
    }

    /// A function of each visible element that matches.
    pub fn each(&self, selector: &str, function: &str) -> Vec<Value> {
        let script = format!(
            "return [...document.querySelectorAll(arguments[0])]
                .filter(it => it.checkVisibility()).map({function})"
        );
        list(&self.post("/execute/sync", json!({"script": script, "args": [selector]}))).into()
    }

    pub fn texts(&self, selector: &str) -> Vec<Value> {
        self.each(selector, r"it => (it.innerText ?? it.textContent).replace(/\s+/g, ' ')")
    }

    #[track_caller]
    pub fn wait_for(&self, selector: &str, words: &str) {
        let has_words = |text: &Value| text.as_str().unwrap().contains(words);
        wait_for(words, || self.texts(selector).iter().any(has_words).then_some(()));
    }

    pub fn press(&self, selector: &str, keys: &str) {
        self.act_on(selector, "value", json!({"text": keys}));
    }

    pub fn click(&self, selector: &str) {
        self.act_on(selector, "click", json!({}));
    }

    pub fn set_offline(&self, is_offline: bool) {
        let conditions = json!({"offline": is_offline, "latency": 0, "throughput": -1});
        self.post("/chromium/network_conditions", json!({"network_conditions": conditions}));
    }

    /// Exceptions, missing files and breaches of the content policy, since the last call.
    pub fn complaints(&self) -> Value {
        self.post("/se/log", json!({"type": "browser"}))
    }

    fn act_on(&self, selector: &str, action: &str, body: Value) {
        let found = self.post("/element", json!({"using": "css selector", "value": selector}));
        let id = found.as_object().and_then(|found| found.values().next()?.as_str()).unwrap();
        self.post(&format!("/element/{id}/{action}"), body);
    }

    fn post(&self, path: &str, body: Value) -> Value {
        let response = client().post(format!("{}{path}", self.url)).send(body.to_string()).unwrap();
        let (head, body) = response.into_parts();
        let mut answer: Value = serde_json::from_reader(body.into_reader()).unwrap();
        assert!(head.status.is_success(), "{path}: {answer}");
        answer["value"].take()
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        // Chromium would outlive its driver.
        let _ = client().delete(&self.url).call();
        let _ = self.driver.kill();
        let _ = self.driver.wait();
    }
}
