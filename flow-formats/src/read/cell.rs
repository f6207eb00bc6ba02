//! Stores a file's cells in a flow, and counts those that needed repair.

use std::borrow::Cow;
use std::net::IpAddr;

use flowmeter::{AppProtocol, Column, Flow, Kind, Stored, Unit, Value, WrongValue};

use crate::error::Cause;
use crate::spreadsheet;

const SHOWN_CHARACTERS: usize = 40;
/// As pandas, R, SQL and spreadsheets write a missing number.
const BLANKS: [&str; 8] = ["", "-", "null", "none", "nan", "na", "n/a", "#n/a"];
const REPAIRED: &str = "amounts were blank, negative, infinite or too large, and were read as 0 or the largest possible";
const NOT_UTF8: &str = "cells are not UTF-8, and have lost characters";
const BLANK_CODES: &str = "ports, labels or other codes were blank, and were read as 0";

#[derive(Default)]
pub(super) struct Cells {
    csv_delimiter: Option<u8>,
    /// How often each remark applied.
    remarks: Vec<(&'static str, u64)>,
}

impl Cells {
    pub fn of_csv(csv_delimiter: Option<u8>) -> Self {
        Self { csv_delimiter, remarks: Vec::new() }
    }

    #[inline(always)]
    pub fn store(
        &mut self,
        flow: &mut Flow,
        column: Column,
        value: Value<'_>,
    ) -> Result<(), Cause> {
        match flow.set(column, value) {
            Ok(Stored::AsGiven) => {}
            Ok(Stored::Repaired) => self.count(REPAIRED),
            Err(problem) => return Err(wrong_value(column, value, problem)),
        }
        Ok(())
    }

    /// The column must still hold zero. Where it is a constant, little is left of this function.
    #[inline(always)]
    pub fn store_text(
        &mut self,
        flow: &mut Flow,
        column: Column,
        text: &[u8],
    ) -> Result<(), Cause> {
        let plain = match (flow.get(column), text) {
            _ if column == Column::Score => None,
            (Value::Integer(_) | Value::Real(_), b"0") | (Value::Text(_), b"") => return Ok(()),
            (Value::Integer(_) | Value::Real(_), _) => plain_integer(text).map(Value::Integer),
            (Value::Address(_), _) => plain_address(text).map(Value::Address),
            (Value::App(_), _) => plain_app(text).map(Value::App),
            (Value::Text(_), _) => None,
        };
        match plain {
            Some(value) => self.store(flow, column, value),
            None => self.store_spelled(flow, column, text),
        }
    }

    pub fn store_blank(&mut self, column: Column) -> Result<(), Cause> {
        match column.unit() {
            Unit::Time | Unit::Address => return Err(Cause::Blank(column)),
            Unit::Score => {}
            unit if unit.is_amount() => self.count(REPAIRED),
            _ if column.kind() != Kind::Text => self.count(BLANK_CODES),
            _ => {}
        }
        Ok(())
    }

    /// `None` if the cell is blank.
    #[inline]
    pub fn number(&self, text: &[u8]) -> Result<Option<f64>, WrongValue> {
        fast_float2::parse(self.with_decimal_point(text))
            .map(Some)
            .or_else(|_| if is_blank(text) { Ok(None) } else { Err(WrongValue::NotANumber) })
    }

    fn store_spelled(&mut self, flow: &mut Flow, column: Column, text: &[u8]) -> Result<(), Cause> {
        let text = str::from_utf8(text).map(Cow::from).unwrap_or_else(|_| {
            self.count(NOT_UTF8);
            String::from_utf8_lossy(text)
        });
        let text = text.trim();
        let number = match column.kind() {
            Kind::Text if self.csv_delimiter.is_some() => {
                return self.store(flow, column, Value::Text(spreadsheet::unguard(text)));
            }
            Kind::Text => return self.store(flow, column, Value::Text(text)),
            _ if is_blank(text.as_bytes()) => return self.store_blank(column),
            _ => self.with_decimal_point(text.as_bytes()),
        };
        let value = match column.kind() {
            Kind::Address => Value::Text(text),
            Kind::App if !text.contains(['e', 'E']) => {
                Value::Text(str::from_utf8(&number).unwrap_or(text))
            }
            _ if column.unit() == Unit::Time && has_lost_digits(&number) => {
                return Err(Cause::Rounded { column, value: shorten(text) });
            }
            Kind::Integer if !column.unit().is_divisible() && has_thousands_point(&number) => {
                return Err(wrong_value(column, Value::Text(text), WrongValue::NotWhole));
            }
            _ => fast_float2::parse(&number).map_or(Value::Text(text), Value::Real),
        };
        self.store(flow, column, value)
    }

    /// A file that does not separate fields with commas may use them as decimal points.
    #[inline]
    fn with_decimal_point<'a>(&self, text: &'a [u8]) -> Cow<'a, [u8]> {
        match self.csv_delimiter.is_some_and(|delimiter| delimiter != b',') && text.contains(&b',')
        {
            true => text.iter().map(|&byte| if byte == b',' { b'.' } else { byte }).collect(),
            false => text.into(),
        }
    }

    /// Counts something that the user should know of. The remark follows the count in a warning.
    #[cold]
    pub fn count(&mut self, remark: &'static str) {
        match self.remarks.iter_mut().find(|(known, _)| *known == remark) {
            Some((_, count)) => *count += 1,
            None => self.remarks.push((remark, 1)),
        }
    }

    pub fn warnings(&self) -> impl Iterator<Item = String> {
        self.remarks.iter().map(|(remark, count)| format!("{count} {remark}"))
    }
}

/// Nearly every cell is a few digits.
#[inline]
pub(super) fn plain_integer(text: &[u8]) -> Option<u64> {
    let digits = Some(text).filter(|text| (1..=19).contains(&text.len()))?;
    digits.iter().try_fold(0, |number, digit| {
        digit.is_ascii_digit().then(|| number * 10 + u64::from(digit - b'0'))
    })
}

/// IPv4 straight from the bytes: the standard parser wants them checked as text first.
fn plain_address(text: &[u8]) -> Option<IpAddr> {
    let (mut octets, mut rest) = ([0; 4], text);
    for (index, octet) in octets.iter_mut().enumerate() {
        let digits;
        (digits, rest) = match rest {
            _ if index == 3 => (rest, rest),
            [_, b'.', after @ ..] => (&rest[..1], after),
            [_, _, b'.', after @ ..] => (&rest[..2], after),
            [_, _, _, b'.', after @ ..] => (&rest[..3], after),
            _ => return None,
        };
        let is_octal = digits.len() > 1 && digits[0] == b'0';
        *octet = plain_integer(digits).filter(|_| !is_octal)?.try_into().ok()?;
    }
    Some(octets.into())
}

#[inline]
fn plain_app(text: &[u8]) -> Option<AppProtocol> {
    Some(AppProtocol { master: plain_integer(text)?.try_into().ok()?, service: 0 })
}

fn is_blank(text: &[u8]) -> bool {
    BLANKS.iter().any(|blank| blank.as_bytes().eq_ignore_ascii_case(text))
}

/// Spreadsheets save 1518611292443 as `1.51861E+12`, which is twenty minutes earlier.
pub(super) fn has_lost_digits(number: &[u8]) -> bool {
    let exponent = number.iter().take(10).position(|byte| matches!(byte, b'e' | b'E'));
    exponent.is_some() && fast_float2::parse(number).is_ok_and(|number: f64| number >= 1e9)
}

/// `52.000` is fifty-two to some and fifty-two thousand to others.
fn has_thousands_point(number: &[u8]) -> bool {
    let Some([whole @ .., b'.']) = number.get(..number.len().wrapping_sub(3)) else { return false };
    whole != b"0" && (1..=3).contains(&whole.len())
}

#[cold]
fn wrong_value(column: Column, value: Value<'_>, problem: WrongValue) -> Cause {
    let value = match value {
        Value::Text(text) => shorten(text),
        other => other.number().to_string(),
    };
    Cause::Value { column, value, problem }
}

pub(super) fn shorten(text: &str) -> String {
    text.chars().take(SHOWN_CHARACTERS).collect()
}
