//! Queues messages, and sends them whenever the receiver is there.

use std::net::SocketAddr;
use std::{io, mem};

use anyhow::{Context, Result};
use jiff::Zoned;

use crate::queue::Queue;
use crate::transport::{Connection, Dialer};
use crate::{Counters, Destination, Message, Settings, body, header};

pub struct Outbox {
    settings: Settings,
    sensor: String,
    queue: Queue,
    dialer: Dialer,
    connection: Option<Connection>,
}

impl Outbox {
    /// Fails only on bad settings, and does not connect.
    pub fn new(settings: &Settings, sensor: &str) -> Result<Self> {
        settings.check()?;
        Ok(Self {
            settings: settings.clone(),
            sensor: sensor.into(),
            queue: Queue::default(),
            dialer: Dialer::new(settings)?,
            connection: None,
        })
    }

    /// For callers that want to fail now, rather than when the first alert matters.
    pub fn connect(&mut self) -> Result<()> {
        self.connection = Some(self.dialer.dial().with_context(|| self.failure())?);
        Ok(())
    }

    pub fn push(&mut self, message: Message) {
        self.queue.push(message);
    }

    /// Sends what is queued. On an error the rest stays queued for the next call.
    pub fn deliver(&mut self) -> Result<()> {
        // A receiver that has restarted since the last call needs a new connection.
        if self.connection.is_some() && self.send_queue().is_ok() {
            return Ok(());
        }
        self.send_queue().with_context(|| self.failure())
    }

    /// Carries on where an outbox with other settings left off.
    pub fn take_queue_of(&mut self, old: Outbox) {
        let newer = mem::replace(&mut self.queue, old.queue);
        self.queue.append(newer);
    }

    /// Empties the queue, counts its alerts as lost, and gives them as whole lines.
    pub fn abandon(&mut self) -> Vec<String> {
        let line = |alert| body::render(self.settings.format, &alert, &self.sensor, usize::MAX);
        self.queue.abandon().map(line).collect()
    }

    pub fn counters(&self) -> Counters {
        self.queue.counters()
    }

    /// The address that a network receiver last resolved to, whether or not it answered.
    pub fn receiver(&self) -> Option<SocketAddr> {
        self.dialer.last_address()
    }

    /// Keeps the connection only while it works.
    fn send_queue(&mut self) -> io::Result<()> {
        while !self.queue.is_empty() {
            let mut connection = self.connection.take().map_or_else(|| self.dialer.dial(), Ok)?;
            let batch = self.queue.oldest(connection.batch_size());
            let lines = Vec::from_iter(batch.map(|message| self.line(message)));
            connection.send(&lines)?;
            self.queue.mark_sent(lines.len());
            self.connection = Some(connection);
        }
        Ok(())
    }

    fn line(&self, message: &Message) -> String {
        let header = header::render(&self.settings, &self.sensor, message.level(), &Zoned::now());
        let room = self.settings.max_bytes().saturating_sub(header.len());
        header + &body::render(self.settings.format, message, &self.sensor, room)
    }

    fn failure(&self) -> String {
        match &self.settings.to {
            Destination::StandardOutput => "cannot print alerts".into(),
            receiver => format!("cannot reach syslog at {receiver}"),
        }
    }
}
