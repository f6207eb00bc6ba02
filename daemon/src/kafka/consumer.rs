//! Scores the `flows` topic as one of a group. An offset is committed only when the broker has
//! every alert from before it, so delivery is at least once.

use std::collections::BTreeMap;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow, bail, ensure};
use crossbeam_channel::TryRecvError;
use dashboard::Digest;
use flowmeter::Columns;
use hostgraph::Scored;
use incidents::Alert;
use rdkafka::consumer::{BaseConsumer, CommitMode, Consumer as _};
use rdkafka::error::KafkaError;
use rdkafka::message::{BorrowedMessage, Message as _};
use rdkafka::producer::Producer as _;
use rdkafka::{Offset, TopicPartitionList};
use stream::{Checkpoint, Header, Message};

use super::client::{self, PATIENCE, Producer, Reports};
use super::partition::Partition;
use crate::complaint::Complaint;
use crate::config::{Config, Kafka};
use crate::model::Loaded;
use crate::pipeline::{Change, Detector, Inlets, Outlets, Policy, Results};
use crate::status::{Board, Detecting, Streaming};

const TURN: Duration = Duration::from_millis(200);
const COMMIT_INTERVAL: Duration = Duration::from_secs(2);
/// Under the stall at which the watchdog goes hungry.
const BRIEF_PATIENCE: Duration = Duration::from_secs(2);

pub struct Consumer {
    client: BaseConsumer<Reports>,
    producer: Producer,
    config: Config,
}

/// A consumer at work.
struct Scoring<'a> {
    client: &'a BaseConsumer<Reports>,
    config: &'a Config,
    policy: Policy,
    loaded: Loaded,
    partitions: BTreeMap<i32, Partition>,
    topics: Topics<'a>,
    counts: Streaming,
    skipping: Complaint,
    /// Of partitions that have gone to other consumers.
    departed: Detecting,
}

/// Gives results to the broker, and to the sensor's usual outlets.
struct Topics<'a> {
    producer: &'a Producer,
    settings: &'a Kafka,
    outlets: Outlets<'a>,
    alerts: u64,
    refusal: Option<KafkaError>,
}

impl Consumer {
    pub fn open(config: &Config) -> Result<Self> {
        let (client, producer) =
            (client::consumer(&config.kafka)?, client::producer(&config.kafka)?);
        // Asking makes the topic where the broker allows that, and spares a wait for the next refresh.
        client::locate(client.client(), &config.kafka.flows_topic, BRIEF_PATIENCE)
            .map(drop)
            .unwrap_or_else(|error| program::warn(format_args!("{error:#}")));
        client.subscribe(&[&config.kafka.flows_topic])?;
        Ok(Self { client, producer, config: config.clone() })
    }

    /// Until the inlet of events closes, which no event comes through.
    pub fn run(
        self,
        loaded: Loaded,
        inlets: Inlets,
        outlets: Outlets<'_>,
        board: &Board,
    ) -> Result<()> {
        let Self { client, producer, config } = &self;
        let topics =
            Topics { producer, settings: &config.kafka, outlets, alerts: 0, refusal: None };
        let (policy, (partitions, counts, skipping, departed)) =
            (Policy::of(config), Default::default());
        let mut scoring = Scoring {
            client,
            config,
            policy,
            loaded,
            partitions,
            topics,
            counts,
            skipping,
            departed,
        };
        let mut committed = Instant::now();
        while inlets.batches.try_recv().err() != Some(TryRecvError::Disconnected) {
            inlets.changes.try_iter().try_for_each(|change| scoring.change(change))?;
            scoring.turn()?;
            if committed.elapsed() >= COMMIT_INTERVAL && scoring.commit()? {
                committed = Instant::now();
            }
            scoring.report(board);
        }
        // Incidents stay open, for whoever takes over. That one also repeats what is not flushed.
        let _ = producer.flush(PATIENCE);
        scoring.commit()?;
        scoring.report(board);
        let finished = scoring.topics.outlets.finish();
        client::close(self);
        finished
    }
}

impl Scoring<'_> {
    fn turn(&mut self) -> Result<()> {
        let (client, began) = (self.client, Instant::now());
        let messages_before = self.counts.messages;
        while began.elapsed() < TURN {
            let polled = client.poll(TURN / 2);
            self.forget_revoked();
            match polled {
                Some(Ok(message)) => self.handle(&message)?,
                Some(Err(error @ KafkaError::MessageConsumptionFatal(_))) => {
                    bail!("Kafka: {error}")
                }
                // The client's context has been told, and librdkafka tries again by itself.
                Some(Err(_)) | None => {}
            }
        }
        if self.counts.messages > messages_before {
            client.context().end_complaint();
        }
        self.partitions.values_mut().try_for_each(|partition| partition.flush(&mut self.topics))?;
        self.topics.outlets.check()
    }

    #[inline]
    fn forget_revoked(&mut self) {
        for number in self.client.context().revoked.1.try_iter() {
            if let Some(partition) = self.partitions.remove(&number) {
                self.departed.add_totals(&partition.detector.report());
            }
        }
    }

    fn handle(&mut self, polled: &BorrowedMessage<'_>) -> Result<()> {
        self.counts.messages += 1;
        let (number, offset) = (polled.partition(), polled.offset());
        let parsed = Message::parse(polled.payload().unwrap_or_default());
        let misfit = parsed.as_ref().ok().and_then(|message| self.misfit(&message.header));
        let Some(partition) = self.partitions.get_mut(&number) else { return self.take_up(polled) };
        partition.pass(offset);
        let is_sound = match (parsed, misfit) {
            (_, Some(misfit)) => {
                self.counts.unusable_messages += 1;
                self.skipping.raise(format_args!("a producer's flows are skipped: {misfit}"));
                return Ok(());
            }
            (Ok(message), None) => partition.handle(message, offset, &mut self.topics)?,
            (Err(_), None) => false,
        };
        self.counts.malformed_messages += u64::from(!is_sound);
        Ok(())
    }

    /// Why the model cannot score a producer's flows, if it cannot.
    #[inline]
    fn misfit(&self, header: &Header) -> Option<String> {
        let model = &self.loaded.model;
        let window = model.manifest.inputs.horizons.window;
        if header.window != window {
            return Some(format!("its window is {} s, and the model's {window} s", header.window));
        }
        let origin = header.origin.filter(|_| !self.config.allow_other_origin);
        let checked = model
            .check_columns(Columns::from_bits(header.columns))
            .and_then(|()| model.check_origin(origin));
        checked.err().map(|error| error.to_string())
    }

    /// At a partition's first message, goes back to where its graph can be rebuilt from. If the
    /// broker does not say where that is, the same message comes again.
    #[cold]
    fn take_up(&mut self, first: &BorrowedMessage<'_>) -> Result<()> {
        let (topic, number) = (first.topic(), first.partition());
        let mut asked = TopicPartitionList::new();
        asked.add_partition(topic, number);
        let left = self.client.committed_offsets(asked, BRIEF_PATIENCE).map(|answer| {
            let checkpoint: Checkpoint =
                serde_json::from_str(answer.elements().first()?.metadata()).ok()?;
            (0..first.offset())
                .contains(&checkpoint.rewind_to)
                .then_some((first.offset(), checkpoint))
        });
        let start =
            left.iter().flatten().map(|(_, left)| left.rewind_to).next().unwrap_or(first.offset());
        self.client
            .seek(topic, number, Offset::Offset(start), PATIENCE)
            .map_err(|error| anyhow!("Kafka: {error}"))?;
        if let Ok(left) = left {
            let mut detector = Detector::new(self.loaded.another()?, &self.policy);
            detector.digest_as(format!("{topic}/{number}"));
            self.partitions.insert(number, Partition::new(detector, left));
        }
        Ok(())
    }

    fn change(&mut self, change: Change) -> Result<()> {
        match change {
            Change::Settings(policy, _) => self.policy = policy,
            Change::Model(loaded) => {
                self.loaded = *loaded;
                self.skipping.end();
                for partition in self.partitions.values_mut() {
                    partition.change_model(self.loaded.another()?, &mut self.topics)?;
                }
            }
            Change::OwnTraffic(_) | Change::Memory(_) => {}
        }
        self.partitions
            .values_mut()
            .for_each(|partition| partition.detector.configure(&self.policy));
        Ok(())
    }

    /// `false` if alerts are still on their way.
    fn commit(&mut self) -> Result<bool> {
        let reports = self.topics.producer.client().context();
        let failure =
            self.topics.refusal.as_ref().map(KafkaError::to_string).or_else(|| reports.problem());
        ensure!(
            self.topics.refusal.is_none() && reports.failed.load(Relaxed) == 0,
            "an alert did not reach Kafka, so its flows will be read again: {}",
            failure.unwrap_or_default()
        );
        if reports.delivered.load(Relaxed) < self.topics.alerts {
            return Ok(false);
        }
        let mut offsets = TopicPartitionList::new();
        for (&number, partition) in &mut self.partitions {
            if let Some((offset, checkpoint)) = partition.checkpoint() {
                let mut entry = offsets.add_partition(&self.config.kafka.flows_topic, number);
                entry.set_offset(Offset::Offset(offset))?;
                entry.set_metadata(serde_json::to_string(&checkpoint)?);
            }
        }
        // After a commit that fails, more is read again, and nothing is lost.
        if let Some(Err(error)) =
            (offsets.count() > 0).then(|| self.client.commit(&offsets, CommitMode::Async))
        {
            self.client.context().complain(error);
        }
        Ok(true)
    }

    fn report(&self, board: &Board) {
        let mut detecting = Detecting::of(&self.loaded.model, &self.loaded.engine);
        detecting.add_totals(&self.departed);
        self.partitions.values().for_each(|partition| detecting.add(partition.detector.report()));
        self.topics.outlets.report(Some(detecting), board);
        let problem = self
            .client
            .context()
            .problem()
            .or_else(|| self.topics.producer.client().context().problem());
        board.streaming.publish(Streaming {
            partitions: self.client.assignment().map_or(0, |assigned| assigned.count() as u64),
            problem: self.skipping.current().or(problem),
            ..self.counts.clone()
        });
    }
}

impl Results for Topics<'_> {
    #[inline]
    fn scored(&mut self, scored: &Scored, is_flagged: bool) {
        self.outlets.scored(scored, is_flagged);
    }

    fn alert(&mut self, alert: Alert, model: &str) {
        let key = if let Alert::Incident(report) = &alert {
            report.host.to_string()
        } else {
            alert.kind().into()
        };
        let line = self.outlets.to_json(&alert, model);
        self.alerts += 1;
        if let Err((error, _)) = self
            .producer
            .send(client::record(&self.settings.alerts_topic, line.as_bytes(), 1).key(&key))
        {
            self.refusal = Some(error);
        }
        self.outlets.alert(alert, model);
    }

    /// These are only for show, so they leave most of the buffer to alerts.
    fn digest(&mut self, digest: Digest) {
        const MAX_WAITING: i32 = 4096;
        let bytes = serde_json::to_vec(&digest)
            .ok()
            .filter(|_| self.producer.in_flight_count() < MAX_WAITING);
        let sent = bytes.is_some_and(|bytes| {
            self.producer.send(client::record(&self.settings.digests_topic, &bytes, 0)).is_ok()
        });
        self.outlets.counts.shed_digests += u64::from(!sent);
        self.outlets.digest(digest);
    }
}
