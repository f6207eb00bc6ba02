//! As much of DER as certificates need. Unlike a validator it accepts any length encoding, and it
//! can step into a value whose end has not come.

use crate::cursor::Cursor;

pub(super) const BOOLEAN: u8 = 1;
pub(super) const INTEGER: u8 = 2;
pub(super) const BIT_STRING: u8 = 3;
pub(super) const OCTET_STRING: u8 = 4;
pub(super) const OID: u8 = 6;
pub(super) const SEQUENCE: u8 = 0x30;
pub(super) const SET: u8 = 0x31;

/// A run of values, which iterates over their tags and contents.
#[derive(Clone, Copy)]
pub(super) struct Der<'a>(Cursor<'a>);

impl<'a> Der<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self(Cursor(bytes))
    }

    pub fn unread(&self) -> &'a [u8] {
        self.0.0
    }

    /// The contents of the next value, if it has this tag. Otherwise nothing is read.
    pub fn tagged(&mut self, tag: u8) -> Option<&'a [u8]> {
        self.unread().first().filter(|&&next| next == tag)?;
        self.next().map(|(_, contents)| contents)
    }

    pub fn sequence(&mut self) -> Option<Self> {
        self.tagged(SEQUENCE).map(Self::new)
    }

    /// Passes the header of a sequence, so that its members come next.
    pub fn enter(&mut self) -> Option<()> {
        self.header().filter(|&(tag, _)| tag == SEQUENCE).map(drop)
    }

    /// Without leading zeros.
    pub fn integer(&mut self) -> Option<&'a [u8]> {
        let mut digits = self.tagged(INTEGER)?;
        while let [0, rest @ ..] = digits
            && !rest.is_empty()
        {
            digits = rest;
        }
        Some(digits)
    }

    pub fn small_integer(&mut self) -> Option<u64> {
        let digits = self.integer().filter(|digits| digits.len() <= 8)?;
        Cursor(digits).number(digits.len())
    }

    fn header(&mut self) -> Option<(u8, usize)> {
        match (self.0.u8()?, self.0.u8()?) {
            (tag, length @ 0..=0x7f) => Some((tag, length.into())),
            (tag, width @ 0x81..=0x84) => {
                Some((tag, self.0.number(usize::from(width & 7))? as usize))
            }
            _ => None,
        }
    }
}

impl<'a> Iterator for Der<'a> {
    type Item = (u8, &'a [u8]);

    fn next(&mut self) -> Option<Self::Item> {
        let (tag, length) = self.header()?;
        Some((tag, self.0.take(length)?))
    }
}
