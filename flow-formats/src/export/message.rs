//! The framing that NetFlow v9 and IPFIX share: a header, then sets of templates or of records.

use super::elements::INGRESS_INTERFACE;
use super::template::{Field, Template};
use super::time::Clocks;
use super::wire::{Malformed, Wire};

pub(super) const FIRST_TEMPLATE_ID: u16 = 256;
const IPFIX_HEADER: u16 = 16;
const SET_HEADER: u16 = 4;
const ENTERPRISE_BIT: u16 = 0x8000;
/// Several times what the most talkative firewalls send.
const MAX_FIELDS: u16 = 512;
/// NetFlow v9 has numbers of its own for what an option is about.
const INTERFACE_SCOPE: u16 = 2;

pub(super) struct Message<'a> {
    pub sequence: u32,
    pub domain: u32,
    pub clocks: Clocks,
    pub sets: Sets<'a>,
}

#[derive(Clone, Copy)]
pub(super) struct Sets<'a>(Wire<'a>);

impl<'a> Message<'a> {
    /// From after the version. The sets' lengths are checked here.
    pub fn parse(mut wire: Wire<'a>, is_ipfix: bool, received_ms: u64) -> Result<Self, Malformed> {
        // In its place NetFlow has a count of records, which exporters often get wrong.
        let length = wire.u16()?;
        let uptime_ms = if is_ipfix { None } else { Some(wire.u32()?) };
        let clocks = Clocks { received_ms, exported_ms: u64::from(wire.u32()?) * 1000, uptime_ms };
        let (sequence, domain) = (wire.u32()?, wire.u32()?);
        if is_ipfix {
            wire = Wire(wire.take(length.checked_sub(IPFIX_HEADER).ok_or(Malformed)?.into())?);
        }
        let mut checked = Sets(wire);
        while checked.next()?.is_some() {}
        Ok(Self { sequence, domain, clocks, sets: Sets(wire) })
    }
}

impl<'a> Sets<'a> {
    /// A set's id and its body.
    pub fn next(&mut self) -> Result<Option<(u16, Wire<'a>)>, Malformed> {
        if self.0.is_spent() {
            return Ok(None);
        }
        let (id, length) = (self.0.u16()?, self.0.u16()?.checked_sub(SET_HEADER).ok_or(Malformed)?);
        Ok(Some((id, Wire(self.0.take(length.into())?))))
    }
}

/// Visits each template in a set whose id is below those of templates.
pub(super) fn read_templates(
    set_id: u16,
    mut set: Wire<'_>,
    mut visit: impl FnMut(u16, Template),
) -> Result<(), Malformed> {
    let (is_ipfix, is_options) = match set_id {
        0..4 => (set_id >= 2, set_id % 2 == 1),
        _ => return Ok(()),
    };
    while !set.is_spent() {
        let (id, mut count, mut netflow_scopes) = (set.u16()?, set.u16()?, 0);
        if is_options && !is_ipfix {
            // These two are lengths in bytes.
            netflow_scopes = count / 4;
            count = netflow_scopes + set.u16()? / 4;
        }
        if count == 0 {
            // A withdrawal, which RFC 7011 says to ignore over UDP.
            continue;
        } else if id < FIRST_TEMPLATE_ID || count > MAX_FIELDS {
            return Err(Malformed);
        } else if is_options && is_ipfix {
            let _scopes = set.u16()?;
        }
        let field = |index| {
            let (mut element, length, mut enterprise) = (set.u16()?, set.u16()?, 0);
            if index < netflow_scopes {
                element = if element == INTERFACE_SCOPE { INGRESS_INTERFACE } else { 0 };
            } else if is_ipfix && element & ENTERPRISE_BIT != 0 {
                (element, enterprise) = (element - ENTERPRISE_BIT, set.u32()?);
            }
            Ok(Field { enterprise, element, length })
        };
        let fields = (0..count).map(field).collect::<Result<Vec<_>, _>>()?;
        visit(id, Template::compile(&fields, is_options)?);
    }
    Ok(())
}
