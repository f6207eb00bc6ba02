//! A message as one line, which keeps any text from the wire as text.

mod cef;
mod fields;
mod json;
mod leading_flow;

use crate::{Format, Message};

impl Message {
    /// With every field.
    pub fn to_json(&self, sensor: &str) -> String {
        json::render(self, sensor, usize::MAX)
    }
}

/// Leaves out whole fields until the line fits in `room` bytes, since a relay would cut it.
pub(crate) fn render(format: Format, message: &Message, sensor: &str, room: usize) -> String {
    match format {
        Format::Json => json::render(message, sensor, room),
        Format::Cef => cef::render(message, sensor, room),
    }
}
