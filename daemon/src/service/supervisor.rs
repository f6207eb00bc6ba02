//! The main thread of a live sensor: signals, reloads, notices, and the watchdog.

use std::net::IpAddr;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use nix::sys::signal::Signal;
use sd_notify::NotifyState;
use siem::{Message, Notice};

use super::model_watch::ModelWatch;
use super::signals::Signals;
use super::vigil::{Vigil, notice};
use crate::config::Config;
use crate::pipeline::{Change, OwnTraffic, Policy, Ports, Post, Sending};
use crate::status::{Board, Status};

const TURN: Duration = Duration::from_millis(500);
/// Every stage reports several times a second, even on a silent link.
const LONGEST_STALL: Duration = Duration::from_secs(3);
const ADDRESS_INTERVAL: Duration = Duration::from_secs(30);

pub struct Supervisor<'a> {
    config: Config,
    configure: &'a dyn Fn() -> Result<Config>,
    models: ModelWatch,
    ports: Ports<'a>,
    board: &'a Board,
    vigil: Vigil,
    started: Instant,
    own: OwnTraffic,
    addresses_read: Option<Instant>,
    model_problem: Option<String>,
    config_problem: Option<String>,
}

impl<'a> Supervisor<'a> {
    pub fn new(
        config: Config,
        configure: &'a dyn Fn() -> Result<Config>,
        models: ModelWatch,
        ports: Ports<'a>,
        board: &'a Board,
    ) -> Self {
        let (vigil, own, addresses_read, model_problem, config_problem) = Default::default();
        let started = Instant::now();
        Self {
            config,
            configure,
            models,
            ports,
            board,
            vigil,
            started,
            own,
            addresses_read,
            model_problem,
            config_problem,
        }
    }

    /// Returns at a stop signal, or once a thread has failed.
    pub fn run(mut self, signals: &Signals, has_source_failed: impl Fn() -> bool) {
        signals.start_awaiting();
        self.look();
        notify(NotifyState::Ready);
        program::say(format_args!("watching {}", self.config.source().unwrap_or_default()));
        while !has_source_failed() && !self.ports.has_failed() {
            match signals.next(TURN) {
                Some(Signal::SIGHUP) => self.reload(),
                Some(_) => break,
                None => self.poll_model(),
            }
            self.look();
            if self.board.stall() < LONGEST_STALL {
                notify(NotifyState::Watchdog);
            }
        }
        notify(NotifyState::Stopping);
    }

    fn reload(&mut self) {
        let checked = (self.configure)().and_then(|config| {
            if let Some(file) = &config.model {
                file.metadata().with_context(|| file.display().to_string())?;
            }
            Ok((Sending::new(&config)?, config))
        });
        let (sending, mut config) = match checked {
            Ok(checked) => checked,
            Err(error) => {
                let problem = format!("the old settings stay: {error:#}");
                self.config_problem = Some(problem.clone());
                return self.tell(notice("reload_failed", true, problem));
            }
        };
        let fixed = config.keep_fixed(&self.config).join(", ");
        self.config_problem =
            (!fixed.is_empty()).then(|| format!("a restart is needed to change {fixed}"));
        self.config_problem.iter().for_each(program::warn);
        self.ports.posts.send(Post::Reroute(Box::new(sending)));
        self.ports.change(Change::Settings(Policy::of(&config), config.record.caps()));
        self.models.forget();
        program::say(format_args!(
            "reloaded the settings, with {} suppressions",
            config.suppress.len()
        ));
        self.config = config;
    }

    fn poll_model(&mut self) {
        match self.models.poll(&self.config) {
            Some(Ok(loaded)) => {
                program::say(loaded.describe());
                self.model_problem = None;
                self.ports.change(Change::Model(Box::new(loaded)));
            }
            Some(Err(error)) => self.refuse_model(&error),
            None => {}
        }
    }

    pub fn refuse_model(&mut self, error: &anyhow::Error) {
        let problem = format!("a new model was not loaded: {error:#}");
        self.model_problem = Some(problem.clone());
        self.tell(notice("reload_failed", true, problem));
    }

    fn look(&mut self) {
        let mut status = self.board.status();
        let service = &mut status.service;
        (service.version, service.name) =
            (env!("CARGO_PKG_VERSION").into(), self.config.name.clone());
        (service.model_file, service.backlog) =
            (self.config.model_file(), self.ports.backlog() as u64);
        service.model_problem.clone_from(&self.model_problem);
        service.config_problem.clone_from(&self.config_problem);
        for notice in self.vigil.look(&mut status, &self.config.monitor, self.started.elapsed()) {
            self.tell(notice);
        }
        self.follow_own_traffic(&status);
        self.board.service.publish(status.service);
    }

    /// The receiver's name may resolve anew, and the sensor may get a new lease.
    fn follow_own_traffic(&mut self, status: &Status) {
        let served = [self.config.monitor.metrics, self.config.dashboard.listen];
let mut own = OwnTraffic {
            addresses: self.own.addresses.clone(),
            receivers: status.delivery.receiver.into_iter().chain(status.streaming.brokers.iter().copied()).collect(),
            served_ports: served.into_iter().flatten().map(|address| address.port()).collect(),
        };
        if self.addresses_read.is_none_or(|read| read.elapsed() >= ADDRESS_INTERVAL) {
            (own.addresses, self.addresses_read) = (own_addresses(), Some(Instant::now()));
        }
        if own != self.own {
            self.ports.change(Change::OwnTraffic(own.clone()));
            self.own = own;
        }
    }

    fn tell(&mut self, notice: Notice) {
        if notice.is_warning && notice.counts.is_empty() {
            program::warn(&notice.summary);
        }
        self.ports.posts.send(Post::Message(Message::Notice(notice)));
    }
}

fn own_addresses() -> Vec<IpAddr> {
    let warn =
        |error: &_| program::warn(format_args!("cannot list the sensor's addresses: {error}"));
    let interfaces = nix::ifaddrs::getifaddrs().inspect_err(warn).into_iter().flatten();
    let address = |socket: nix::sys::socket::SockaddrStorage| {
        let v4 = socket.as_sockaddr_in().map(|socket| socket.ip().into());
        v4.or_else(|| socket.as_sockaddr_in6().map(|socket| socket.ip().into()))
    };
    interfaces.filter_map(|interface| address(interface.address?)).collect()
}

/// Does nothing unless systemd started the sensor.
fn notify(state: NotifyState<'_>) {
    // If systemd does not hear, it acts on that itself.
    let _ = sd_notify::notify(&[state]);
}
