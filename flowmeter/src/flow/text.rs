//! Columns of text. A [`Flow`](super::Flow) is moved often and most have little text, so none of
//! these is large and none allocates when empty.

use arcstr::ArcStr;
use serde::{Deserialize, Serialize};

use super::value::Cell;
use super::{Kind, Stored, Unit, Value, WrongValue};

/// Empty text is `None`.
pub(super) type Text = Option<Box<str>>;
/// One word, which the records of a long connection share. Empty text is `None`.
pub type SharedText = Option<ArcStr>;
/// Held in the record itself, for text that every flow has.
pub type ShortText<const N: usize> = heapless::String<N, u8>;

/// How far a connection came and how it ended, by Zeek's names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ConnState {
    /// An attempt without a reply.
    S0,
    /// Established, and not closed.
    S1,
    /// Established, and closed by the source alone.
    S2,
    /// Established, and closed by the destination alone.
    S3,
    /// Established and closed.
    Sf,
    /// Refused.
    Rej,
    /// Reset by the source.
    Rsto,
    /// Reset by the destination.
    Rstr,
    /// The source sent a SYN and a reset, and had no reply.
    Rstos0,
    /// The destination sent a SYN-ACK and a reset; no SYN was seen.
    Rstrh,
    /// The source sent a SYN and a FIN, and had no reply.
    Sh,
    /// The destination sent a SYN-ACK and a FIN; no SYN was seen.
    Shr,
    /// Neither an opening nor a close was seen.
    Oth,
}

impl ConnState {
    const NAMES: [(Self, &str); 13] = [
        (Self::S0, "S0"),
        (Self::S1, "S1"),
        (Self::S2, "S2"),
        (Self::S3, "S3"),
        (Self::Sf, "SF"),
        (Self::Rej, "REJ"),
        (Self::Rsto, "RSTO"),
        (Self::Rstr, "RSTR"),
        (Self::Rstos0, "RSTOS0"),
        (Self::Rstrh, "RSTRH"),
        (Self::Sh, "SH"),
        (Self::Shr, "SHR"),
        (Self::Oth, "OTH"),
    ];

    pub const fn name(self) -> &'static str {
        Self::NAMES[self as usize].1
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::NAMES.iter().find(|(_, known)| *known == name).map(|&(state, _)| state)
    }
}

/// As many of the first characters of `text` as fit.
pub fn shortened<const N: usize>(text: &str) -> ShortText<N> {
    ShortText::try_from(&text[..text.floor_char_boundary(N)]).unwrap_or_default()
}

fn text_of(value: Value<'_>) -> Result<&str, WrongValue> {
    if let Value::Text(text) = value { Ok(text) } else { Err(WrongValue::NotText) }
}

macro_rules! pointer_cells {
    ($($type:ty),*) => {$(
        impl Cell for $type {
            const KIND: Kind = Kind::Text;
            const ZERO: Self = None;

            #[inline]
            fn value(&self) -> Value<'_> {
                Value::Text(self.as_deref().unwrap_or_default())
            }

            fn store(&mut self, value: Value<'_>, _: Unit) -> Result<Stored, WrongValue> {
                *self = Some(text_of(value)?).filter(|text| !text.is_empty()).map(Into::into);
                Ok(Stored::AsGiven)
            }
        }
    )*};
}

pointer_cells!(Text, SharedText);

impl<const N: usize> Cell for ShortText<N> {
    const KIND: Kind = Kind::Text;
    const ZERO: Self = Self::new();

    #[inline]
    fn value(&self) -> Value<'_> {
        Value::Text(self)
    }

    fn store(&mut self, value: Value<'_>, _: Unit) -> Result<Stored, WrongValue> {
        *self = shortened(text_of(value)?);
        Ok(Stored::AsGiven)
    }
}

impl Cell for Option<ConnState> {
    const KIND: Kind = Kind::Text;
    const ZERO: Self = None;

    #[inline]
    fn value(&self) -> Value<'_> {
        Value::Text(self.map_or("", ConnState::name))
    }

    fn store(&mut self, value: Value<'_>, _: Unit) -> Result<Stored, WrongValue> {
        *self = match text_of(value)? {
            "" | "-" => None,
            name => Some(ConnState::named(name).ok_or(WrongValue::NotAState)?),
        };
        Ok(Stored::AsGiven)
    }
}
