//! Says in words what was unusual about a flow, each time with the value and the usual one.
//!
//! Reasons come from the baseline and not from the model's insides, so any model has them.

use hostgraph::{Horizons, Measure, Scene, Scope, Service};
use serde::{Deserialize, Serialize};

const MAX_REASONS: usize = 3;
/// Half as much again as the usual level.
const MIN_STRENGTH: f32 = 0.4;

/// The kinds of reason, by which alerts can be suppressed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reason {
    ManyFlows,
    /// Peers, or ports of one peer, answered or not.
    ManyTargets,
    ManyCallers,
    Upload,
    Download,
    LongDnsName,
    Rhythm,
    NewServer,
    NewTlsClient,
    NewService,
    RareMix,
}

/// A kind of reason, and the measure behind it if there is one.
type Finding = (Reason, Option<Measure>);

pub(crate) fn strongest(scene: &Scene<'_>) -> Reason {
    findings(scene)[0].0
}

/// The strongest first. There is always one.
pub(crate) fn reasons(scene: &Scene<'_>, horizons: Horizons) -> Vec<String> {
    let in_words = |(reason, measure): Finding| match measure {
        Some(measure) => over_usual(scene, measure, horizons),
        None => novelty(scene, reason, horizons),
    };
    findings(scene).into_iter().take(MAX_REASONS).map(in_words).collect()
}

fn findings(scene: &Scene<'_>) -> Vec<Finding> {
    // Measures of one scope rise together, and would tell one story many times.
    let strongest_in = |scope: Scope| {
        let excess =
            |&measure| (scene.excess(measure) * relevance(measure), (kind(measure), Some(measure)));
        scope.measures().iter().map(excess).max_by(|one, other| one.0.total_cmp(&other.0))
    };
    let mut found = Vec::from_iter(Scope::ALL.into_iter().filter_map(strongest_in));
    found.extend([
        (3.0 * scene.new_rhythm(), (Reason::Rhythm, None)),
        (scene.new_server() / 3.0, (Reason::NewServer, None)),
        (scene.new_client() / 5.0, (Reason::NewTlsClient, None)),
        (f32::from(scene.is_new_service()) / 2.0, (Reason::NewService, None)),
    ]);
    found.retain(|&(strength, _)| strength >= MIN_STRENGTH);
    found.sort_by(|one, other| other.0.total_cmp(&one.0));
    match found.is_empty() {
        true => vec![(Reason::RareMix, None)],
        false => found.into_iter().map(|(_, finding)| finding).collect(),
    }
}

fn kind(measure: Measure) -> Reason {
    use Measure::*;
    match measure {
        SourceFlows | DestinationFlows | ServiceFlows | EdgeFlows => Reason::ManyFlows,
        SourcePeers | SourceUnansweredPeers | SourceSilentTargets | DestinationServices => {
            Reason::ManyTargets
        }
        ServicePeers | ServiceUnansweredPeers | GroupUnansweredPeers | GroupSilentTargets => {
            Reason::ManyTargets
        }
        DestinationSources => Reason::ManyCallers,
        BytesSent => Reason::Upload,
        BytesReceived => Reason::Download,
        DnsNameLength => Reason::LongDnsName,
    }
}

fn novelty(scene: &Scene<'_>, reason: Reason, horizons: Horizons) -> String {
    let (flow, service, edge) = (scene.flow, Service::from(scene.flow), &scene.context.edge);
    match reason {
        Reason::Rhythm => {
            let (period, jitter) = (edge.gap.mean.exp_m1(), 100.0 * edge.gap.deviation());
            format!(
                "calls every {period:.0} s, give or take {jitter:.0}%; usual for this peer: no regular calls"
            )
        }
        Reason::NewServer => {
            format!("{} is a new server for {service}; usual: the same few servers", flow.dst)
        }
        Reason::NewTlsClient => {
            let ja4 = flow.ja4.as_deref().unwrap_or_default().escape_default();
            format!("the TLS client {ja4} is new; usual: the same few clients")
        }
        Reason::NewService => format!("{service} is a new service; usual: no flows on it"),
        _ => format!(
            "no single amount is far above its usual level, but the mix is rare: {} sent and {} \
             received in {:.1} s, flow {} to this peer in {}",
            size(flow.in_bytes),
            size(flow.out_bytes),
            f64::from(flow.duration_ms) / 1000.0,
            edge.flows,
            span(horizons.window)
        ),
    }
}

/// Sizes vary far more than counts do, and names far less. Nothing scores a download.
fn relevance(measure: Measure) -> f32 {
    match measure {
        Measure::BytesSent => 0.5,
        Measure::BytesReceived => 0.25,
        Measure::DnsNameLength => 3.0,
        _ => 1.0,
    }
}

fn over_usual(scene: &Scene<'_>, measure: Measure, horizons: Horizons) -> String {
    use Measure::*;
    let is_size = matches!(measure, BytesSent | BytesReceived);
    let [value, usual] = [scene.value(measure), scene.usual(measure)]
        .map(|amount| if is_size { size(amount.into()) } else { amount.to_string() });
    let (service, window, memory) =
        (Service::from(scene.flow), span(horizons.window), span(horizons.memory));
    let unanswered = 100.0 * scene.context.source_on_service.unanswered_share();
    let (src, dst) = (scene.flow.src, scene.flow.dst);
    let what = match measure {
        SourceFlows => format!("flows opened in {window}"),
        SourcePeers => format!("peers in {window}"),
        SourceUnansweredPeers => format!("peers did not answer in {window}"),
        SourceSilentTargets => format!("targets never answered in {memory}"),
        DestinationFlows => format!("flows reached {dst} in {window}"),
        DestinationSources => format!("hosts called {dst} in {window}"),
        DestinationServices => format!("ports of {dst} tried in {window}"),
        ServiceFlows => format!("flows on {service} in {window}, {unanswered:.0}% unanswered"),
        ServicePeers => format!("peers on {service} in {window}, {unanswered:.0}% unanswered"),
        ServiceUnansweredPeers | GroupUnansweredPeers => {
            format!("peers on {service} did not answer in {window}")
        }
        GroupSilentTargets => format!("peers on {service} never answered in {memory}"),
        EdgeFlows => {
            format!("flows to one peer on {service} in {window}, {unanswered:.0}% unanswered")
        }
        BytesSent => "sent in one flow".into(),
        BytesReceived => "received in one flow".into(),
        DnsNameLength => "characters in a DNS name".into(),
    };
    let whom = match (measure.place().0, scene.is_known(measure)) {
        (Scope::Source, true) => src.to_string(),
        (Scope::Destination, true) => dst.to_string(),
        (Scope::Service, true) => service.to_string(),
        (Scope::PeerGroup, true) => format!("other users of {service}"),
        (Scope::Source | Scope::Destination, false) => "other hosts".into(),
        (Scope::Service | Scope::PeerGroup, false) => "other services".into(),
    };
    format!("{value} {what}; usual for {whom}: {usual}")
}

fn span(seconds: u32) -> String {
    format!("{} min", seconds.div_ceil(60))
}

fn size(bytes: u64) -> String {
    match bytes {
        ..10_000 => format!("{bytes} B"),
        10_000..10_000_000 => format!("{} kB", bytes / 1000),
        _ => format!("{} MB", bytes / 1_000_000),
    }
}
