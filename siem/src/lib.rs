//! Alerts to syslog or standard output, as EVE-style JSON or CEF.
//!
//! An [`Outbox`] queues [`Message`]s, and keeps them until the receiver has taken them.

mod body;
mod destination;
mod header;
mod message;
mod outbox;
mod queue;
mod settings;
mod transport;

pub use destination::{Destination, Endpoint};
pub use message::{Message, Notice};
pub use outbox::Outbox;
pub use queue::{Counters, QUEUE_CAPACITY};
pub use settings::{Facility, Format, Framing, Header, Settings};
