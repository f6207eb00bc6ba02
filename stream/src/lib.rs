//! Events as keyed messages, and back. No I/O and no clock.
//!
//! A [`Packer`] turns a link's events into messages, keyed by source address. On the other side
//! each partition has a [`Clock`] and a [`Trail`], and each of its messages is a [`Message`].

mod checkpoint;
mod clock;
mod message;
mod packer;

pub use checkpoint::{Checkpoint, Trail};
pub use clock::Clock;
pub use message::{Content, Fault, Header, Message};
pub use packer::{Packed, Packer};
