//! Stores a file's cells in a flow, and counts those that needed repair.

use flowmeter::{Column, Flow, Kind, Stored, Unit, Value, WrongValue};

use crate::error::Cause;

const SHOWN_CHARACTERS: usize = 40;
/// As pandas, R, SQL and spreadsheets write a missing number.
const BLANKS: [&str; 7] = ["", "-", "null", "none", "na", "n/a", "#n/a"];

#[derive(Default)]
pub(super) struct Cells {
    /// A file that does not separate fields with commas may use them as decimal points.
    pub may_have_decimal_commas: bool,
    repaired: u64,
}

impl Cells {
    #[inline]
    pub fn store(
        &mut self,
        flow: &mut Flow,
        column: Column,
        value: Value<'_>,
    ) -> Result<(), Cause> {
        match flow.set(column, value) {
            Ok(stored) => self.repaired += u64::from(stored == Stored::Repaired),
            Err(problem) => return Err(wrong_value(column, value, problem)),
        }
        Ok(())
    }

    #[inline]
    pub fn store_text(
        &mut self,
        flow: &mut Flow,
        column: Column,
        text: &[u8],
    ) -> Result<(), Cause> {
        match (column.kind(), plain_integer(text)) {
            (Kind::Integer | Kind::Real, Some(number)) => {
                self.store(flow, column, Value::Integer(number))
            }
            _ => self.store_spelled(flow, column, String::from_utf8_lossy(text).trim()),
        }
    }

    pub fn store_blank(&mut self, column: Column) -> Result<(), Cause> {
        match column.unit() {
            Unit::Time | Unit::Address => return Err(Cause::Blank(column)),
            unit => self.repaired += u64::from(unit.is_amount()),
        }
        Ok(())
    }

    fn store_spelled(&mut self, flow: &mut Flow, column: Column, text: &str) -> Result<(), Cause> {
        if column.kind() == Kind::Text {
            return self.store(flow, column, Value::Text(text));
        }
        if BLANKS.iter().any(|blank| blank.eq_ignore_ascii_case(text)) {
            return self.store_blank(column);
        }
        let is_number = matches!(column.kind(), Kind::Integer | Kind::Real);
        let with_point =
            (self.may_have_decimal_commas && text.contains(',')).then(|| text.replace(',', "."));
        let number = with_point.as_deref().unwrap_or(text);
        if !is_number {
            return self.store(flow, column, Value::Text(number));
        }
        if column.unit() == Unit::Time && has_lost_digits(number) {
            return Err(Cause::Rounded { column, value: shorten(text) });
        }
        if column.kind() == Kind::Integer
            && !column.unit().is_divisible()
            && has_thousands_point(number)
        {
            return Err(wrong_value(column, Value::Text(text), WrongValue::NotWhole));
        }
        self.store(flow, column, fast_float2::parse(number).map_or(Value::Text(text), Value::Real))
    }

    pub fn warning(&self) -> Option<String> {
        (self.repaired > 0).then(|| {
            format!("{} amounts were blank, negative, infinite or too large, and were read as 0 or the largest possible", self.repaired)
        })
    }
}

/// Nearly every cell is a few digits.
#[inline]
fn plain_integer(text: &[u8]) -> Option<u64> {
    let digits = Some(text).filter(|text| (1..=18).contains(&text.len()))?;
    digits.iter().try_fold(0, |number, digit| {
        digit.is_ascii_digit().then(|| number * 10 + u64::from(digit - b'0'))
    })
}

/// Spreadsheets save 1518611292443 as `1.51861E+12`, which is twenty minutes earlier.
fn has_lost_digits(number: &str) -> bool {
    number.split_once(['e', 'E']).is_some_and(|(digits, _)| digits.len() < 10)
}

/// `52.000` is fifty-two to some and fifty-two thousand to others.
fn has_thousands_point(number: &str) -> bool {
    number.split_once('.').is_some_and(|(whole, fraction)| {
        whole != "0" && (1..=3).contains(&whole.len()) && fraction.len() == 3
    })
}

#[cold]
fn wrong_value(column: Column, value: Value<'_>, problem: WrongValue) -> Cause {
    let value = match value {
        Value::Text(text) => shorten(text),
        other => other.number().to_string(),
    };
    Cause::Value { column, value, problem }
}

fn shorten(text: &str) -> String {
    text.chars().take(SHOWN_CHARACTERS).collect()
}
