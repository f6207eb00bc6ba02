//! Where alerts go.

use std::io::{self, Write};
use std::str::FromStr;

use anyhow::{Context, Result};
use incidents::Alert;

use crate::alert_line::{Identity, render};
use crate::syslog::{Connection, Receiver};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Destination {
    StandardOutput,
    Syslog(Receiver),
}

impl FromStr for Destination {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.split_once(':') {
            None if text == "-" => Ok(Self::StandardOutput),
            Some(("unix", path)) => Ok(Self::Syslog(Receiver::Unix(path.into()))),
            Some(("udp", address)) => Ok(Self::Syslog(Receiver::Udp(address.into()))),
            Some(("tcp", address)) => Ok(Self::Syslog(Receiver::Tcp(address.into()))),
            _ => Err("expected -, unix:PATH, udp:HOST:PORT or tcp:HOST:PORT"),
        }
    }
}

pub struct Sink {
    identity: Identity,
    syslog: Option<(Receiver, Connection)>,
}

#[derive(Default)]
pub struct Delivery {
    pub sent: u64,
    pub lost: u64,
}

impl Sink {
    /// Fails if alerts could not be sent now, rather than when the first one matters.
    pub fn open(destination: &Destination, identity: Identity) -> Result<Self> {
        let Destination::Syslog(receiver) = destination else {
            return Ok(Self { identity, syslog: None });
        };
        let connection = receiver.connect().with_context(|| {
            format!("cannot reach syslog at {receiver} (--alerts - prints alerts instead)")
        })?;
        Ok(Self { identity, syslog: Some((receiver.clone(), connection)) })
    }

    pub fn send_all(mut self, alerts: impl IntoIterator<Item = Alert>) -> Result<Delivery> {
        let mut delivery = Delivery::default();
        for alert in alerts {
            *if self.send(&alert)? { &mut delivery.sent } else { &mut delivery.lost } += 1;
        }
        Ok(delivery)
    }

    /// An alert that syslog does not take goes to the program's own log, and is counted as lost.
    fn send(&mut self, alert: &Alert) -> Result<bool> {
        let Some((receiver, connection)) = &mut self.syslog else {
            writeln!(io::stdout(), "{}", render(alert, &self.identity, usize::MAX))?;
            return Ok(true);
        };
        let text = render(alert, &self.identity, receiver.max_bytes());
        let send = |connection: &mut Connection| {
            connection.send(alert.severity(), &jiff::Zoned::now(), &self.identity.sensor, &text)
        };
        // A receiver that has restarted needs a new connection.
        let sent = send(connection).or_else(|_| {
            *connection = receiver.connect()?;
            send(connection)
        });
        if let Err(error) = &sent {
            program::warn(format_args!(
                "syslog at {receiver} did not take an alert ({error}): {text}"
            ));
        }
        Ok(sent.is_ok())
    }
}
