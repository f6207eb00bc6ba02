//! The amounts that have a usual level. A hundred peers is normal for a resolver and not for a
//! mail client, so each is compared within its own scope.

use flowmeter::Flow;

use crate::Context;

/// Whose habit a measure is compared with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    Source,
    Destination,
    /// All flows on the service.
    Service,
    /// The service's other users, who count once each, so that one infected host cannot move it.
    PeerGroup,
}

/// In the order of their scopes, which is also the order of levels in a model file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Measure {
    SourceFlows,
    SourcePeers,
    SourceUnansweredPeers,
    SourceSilentTargets,
    DestinationFlows,
    DestinationSources,
    DestinationServices,
    ServiceFlows,
    ServicePeers,
    ServiceUnansweredPeers,
    EdgeFlows,
    BytesSent,
    BytesReceived,
    DnsNameLength,
    GroupUnansweredPeers,
    GroupSilentTargets,
}

use Measure::*;

impl Scope {
    pub const ALL: [Self; 4] = [Self::Source, Self::Destination, Self::Service, Self::PeerGroup];

    pub const fn measures(self) -> &'static [Measure] {
        match self {
            Self::Source => &[SourceFlows, SourcePeers, SourceUnansweredPeers, SourceSilentTargets],
            Self::Destination => &[DestinationFlows, DestinationSources, DestinationServices],
            Self::Service => &[
                ServiceFlows,
                ServicePeers,
                ServiceUnansweredPeers,
                EdgeFlows,
                BytesSent,
                BytesReceived,
                DnsNameLength,
            ],
            Self::PeerGroup => &[GroupUnansweredPeers, GroupSilentTargets],
        }
    }
}

impl Measure {
    #[inline]
    pub fn of(self, flow: &Flow, context: &Context) -> u32 {
        let Context { source, source_on_service: usage, destination, edge, .. } = context;
        match self {
            SourceFlows => source.flows,
            SourcePeers => source.peers,
            SourceUnansweredPeers => source.unanswered_peers,
            SourceSilentTargets => source.silent_targets,
            DestinationFlows => destination.flows,
            DestinationSources => destination.peers,
            DestinationServices => destination.services,
            ServiceFlows => usage.flows,
            ServicePeers => usage.peers,
            ServiceUnansweredPeers | GroupUnansweredPeers => usage.unanswered_peers,
            EdgeFlows => edge.flows,
            BytesSent => flow.in_bytes.try_into().unwrap_or(u32::MAX),
            BytesReceived => flow.out_bytes.try_into().unwrap_or(u32::MAX),
            DnsNameLength => flow.dns_name_length.into(),
            GroupSilentTargets => usage.silent_targets,
        }
    }

    /// Its scope, and its place among that scope's measures.
    #[inline]
    pub const fn place(self) -> (Scope, usize) {
        let mut scope = Scope::ALL.len() - 1;
        while (self as usize) < Scope::ALL[scope].measures()[0] as usize {
            scope -= 1;
        }
        (Scope::ALL[scope], self as usize - Scope::ALL[scope].measures()[0] as usize)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_measure_is_where_its_scope_lists_it() {
        for scope in Scope::ALL {
            for (index, measure) in scope.measures().iter().enumerate() {
                assert_eq!(measure.place(), (scope, index));
            }
        }
    }
}
