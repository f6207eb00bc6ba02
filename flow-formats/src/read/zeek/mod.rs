//! Zeek's logs. Each is known by its fields, since JSON and CSV do not say which log they are.

mod conn;

pub(super) use self::conn::Conn;
use super::rows::position;

pub(super) fn is_log(names: &[String]) -> bool {
    position(names, "id.orig_h").is_some()
}
