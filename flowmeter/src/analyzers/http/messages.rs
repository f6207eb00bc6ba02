//! Finds where the messages of one direction begin and end.

use super::head::Entity;
use super::leading_number;
use crate::inspect::{Fault, MALFORMED, Stop, first_line};

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Framing {
    #[default]
    StartLine,
    Headers,
    /// This many bytes of the body are left.
    Counted(u64),
    UntilClose,
    ChunkSize,
    Chunk(u64),
    ChunkEnd,
    Trailers,
    /// The message is complete, and the next has not been asked for.
    Complete,
}

pub(super) enum Piece<'a> {
    StartLine(&'a [u8]),
    Header(&'a [u8]),
    EndOfHeaders,
    Body(&'a [u8]),
    /// Framing, which means nothing more.
    Nothing,
}

impl Framing {
    /// A request without a length has no body, but a response has one until the close.
    pub fn of_body(entity: &Entity, without_length: Self) -> Self {
        match entity.length {
            _ if entity.is_chunked => Self::ChunkSize,
            Some(0) => Self::Complete,
            Some(length) => Self::Counted(length),
            None => without_length,
        }
    }

    /// The next piece and how many bytes it takes, or `None` if more must come.
    pub fn next<'a>(&mut self, unread: &'a [u8]) -> Result<Option<(Piece<'a>, usize)>, Stop> {
        if let Some(left) = self.body_left() {
            let body = &unread[..left.min(unread.len() as u64) as usize];
            self.pass_body(body.len() as u64)?;
            return Ok(Some((Piece::Body(body), body.len())));
        }
        let Some((line, length)) = first_line(unread) else { return Ok(None) };
        let (piece, next) = match (*self, line) {
            (Self::StartLine, []) => (Piece::Nothing, Self::StartLine),
            (Self::StartLine, _) => (Piece::StartLine(line), Self::Headers),
            (Self::Headers, []) => (Piece::EndOfHeaders, Self::Complete),
            (Self::Headers, _) => (Piece::Header(line), Self::Headers),
            (Self::ChunkSize, _) => {
                match leading_number(line.trim_ascii_start(), 16).ok_or(MALFORMED)? {
                    0 => (Piece::Nothing, Self::Trailers),
                    size => (Piece::Nothing, Self::Chunk(size)),
                }
            }
            (Self::ChunkEnd, _) => (Piece::Nothing, Self::ChunkSize),
            (Self::Trailers, []) => (Piece::Nothing, Self::Complete),
            _ => (Piece::Nothing, *self),
        };
        *self = next;
        Ok(Some((piece, length)))
    }

    /// Passes bytes, seen or lost. A loss that is not all body leaves no way to find the next line.
    pub fn pass_body(&mut self, length: u64) -> Result<(), Stop> {
        let left = self.body_left().and_then(|left| left.checked_sub(length)).ok_or(Fault::Gap)?;
        *self = match (*self, left) {
            (Self::Counted(_), 0) => Self::Complete,
            (Self::Counted(_), _) => Self::Counted(left),
            (Self::Chunk(_), 0) => Self::ChunkEnd,
            (Self::Chunk(_), _) => Self::Chunk(left),
            _ => *self,
        };
        Ok(())
    }

    fn body_left(self) -> Option<u64> {
        match self {
            Self::Counted(left) | Self::Chunk(left) => Some(left),
            Self::UntilClose => Some(u64::MAX),
            _ => None,
        }
    }
}
