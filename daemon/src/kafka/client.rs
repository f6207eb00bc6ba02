//! What all of librdkafka's clients share here: their settings, and how they report.

use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use anyhow::{Context as _, Result, anyhow, ensure};
use crossbeam_channel::{Receiver, Sender, unbounded};
use program::Misconfigured;
use rdkafka::client::Client;
use rdkafka::config::FromClientConfigAndContext;
use rdkafka::consumer::{BaseConsumer, Consumer, ConsumerContext, Rebalance};
use rdkafka::error::KafkaError;
use rdkafka::producer::{BaseRecord, DeliveryResult, ProducerContext, ThreadedProducer};
use rdkafka::{ClientConfig, ClientContext};

use crate::complaint::Complaint;
use crate::config::{Config, Kafka};

pub const PATIENCE: Duration = Duration::from_secs(10);

/// Messages wait as long as it takes, in order, in a bounded buffer. Keys go where the Java client
/// would put them.
const PRODUCER: &[(&str, &str)] = &[
    ("enable.idempotence", "true"),
    ("message.timeout.ms", "0"),
    ("queue.buffering.max.kbytes", "32768"),
    ("linger.ms", "20"),
    ("compression.type", "lz4"),
    ("partitioner", "murmur2"),
];
const CONSUMER: &[(&str, &str)] = &[
    ("enable.auto.commit", "false"),
    ("allow.auto.create.topics", "true"),
    ("auto.offset.reset", "earliest"),
    ("partition.assignment.strategy", "cooperative-sticky"),
    ("queued.max.messages.kbytes", "16384"),
    // The default of a second would leave a fast consumer idle whenever its queue has been full.
    ("fetch.queue.backoff.ms", "20"),
    ("topic.metadata.refresh.interval.ms", "10000"),
];

/// What librdkafka's callbacks have said.
pub struct Reports {
    pub complaint: Mutex<Complaint>,
    /// Sums of the weights that messages were sent with.
    pub delivered: AtomicU64,
    pub failed: AtomicU64,
    pub revoked: (Sender<i32>, Receiver<i32>),
}

impl Reports {
    pub fn problem(&self) -> Option<String> {
        self.complaint.lock().ok()?.current()
    }

    pub fn complain(&self, fault: impl std::fmt::Display) {
        self.complaint.lock().iter_mut().for_each(|it| it.raise(format_args!("Kafka: {fault}")));
    }

    pub fn end_complaint(&self) {
        self.complaint.lock().iter_mut().for_each(|complaint| complaint.end());
    }
}

impl ClientContext for Reports {
    fn error(&self, _: KafkaError, reason: &str) {
        self.complain(reason);
    }
}

impl ProducerContext for Reports {
    type DeliveryOpaque = usize;

    fn delivery(&self, result: &DeliveryResult<'_>, weight: usize) {
        match result {
            Ok(_) => self.end_complaint(),
            Err((error, _)) => self.complain(error),
        }
        if result.is_ok() { &self.delivered } else { &self.failed }
            .fetch_add(weight as u64, Relaxed);
    }
}

impl ConsumerContext for Reports {
    fn pre_rebalance(&self, _: &BaseConsumer<Self>, rebalance: &Rebalance<'_>) {
        if let Rebalance::Revoke(lost) = rebalance {
            lost.elements()
                .iter()
                .for_each(|one| self.revoked.0.send(one.partition()).unwrap_or(()));
        }
    }
}

pub type Producer = ThreadedProducer<Reports>;

pub fn producer(settings: &Kafka) -> Result<Producer> {
    create(settings, PRODUCER)
}

pub fn consumer(settings: &Kafka) -> Result<BaseConsumer<Reports>> {
    create(settings, &[CONSUMER, &[("group.id", &settings.group)]].concat())
}

fn create<T: FromClientConfigAndContext<Reports>>(
    settings: &Kafka,
    defaults: &[(&str, &str)],
) -> Result<T> {
    ensure!(
        !settings.brokers.is_empty(),
        Misconfigured("no Kafka broker; set `brokers` under [kafka], or use --brokers".into())
    );
    let mut client = ClientConfig::new();
    client.set("bootstrap.servers", settings.brokers.join(",")).set("client.id", "tapwatch");
    client.extend(defaults.iter().map(|&(name, value)| (name.into(), value.into())));
    client.extend(settings.all_properties()?);
    let (complaint, delivered, failed) = Default::default();
    let reports = Reports { complaint, delivered, failed, revoked: unbounded() };
    client.create_with_context(reports).map_err(|error| match error {
        // librdkafka's own words would quote the value.
        KafkaError::ClientConfig(_, _, name, _) => Misconfigured(format!(
            "the Kafka property {name} is unknown, or its value is not valid"
        ))
        .into(),
        other => anyhow!("Kafka: {other}"),
    })
}

/// Closing waits for the last commit and for the group, which without a broker is for ever.
pub fn close(clients: impl Send + 'static) {
    let (closed, wait) = crossbeam_channel::bounded::<()>(0);
    std::thread::spawn(move || drop((clients, closed)));
    let _ = wait.recv_timeout(PATIENCE / 2);
}

pub fn record<'a>(
    topic: &'a str,
    bytes: &'a [u8],
    weight: usize,
) -> BaseRecord<'a, str, [u8], usize> {
    BaseRecord::with_opaque_to(topic, weight).payload(bytes)
}

pub struct Topic {
    pub partitions: i32,
    pub brokers: Vec<(String, u16)>,
}

/// A broker that makes topics on demand needs a moment for that, and so does one that is starting.
pub fn locate(client: &Client<Reports>, topic: &str, patience: Duration) -> Result<Topic> {
    let deadline = Instant::now() + patience;
    loop {
        match locate_once(client, topic, patience) {
            Err(_) if Instant::now() < deadline => std::thread::sleep(Duration::from_millis(100)),
            located => return located,
        }
    }
}

fn locate_once(client: &Client<Reports>, topic: &str, patience: Duration) -> Result<Topic> {
    let metadata = client.fetch_metadata(Some(topic), patience).map_err(|error| {
        anyhow!("{}", client.context().problem().unwrap_or_else(|| error.to_string()))
    });
    let metadata = metadata.context("no Kafka broker answers")?;
    let count = metadata.topics().first().map_or(0, |topic| topic.partitions().len());
    ensure!(count > 0, "the Kafka topic {topic} does not exist, or is closed to this user");
    let brokers =
        metadata.brokers().iter().map(|broker| (broker.host().into(), broker.port() as u16));
    Ok(Topic { partitions: count as i32, brokers: brokers.collect() })
}

/// Says in words that the topics are there.
pub fn check(config: &Config) -> Result<String> {
    let Kafka { flows_topic, alerts_topic, consume, .. } = &config.kafka;
    let consumer = consumer(&config.kafka)?;
    let partitions = locate(consumer.client(), flows_topic, PATIENCE)?.partitions;
    consume.then(|| locate(consumer.client(), alerts_topic, PATIENCE)).transpose()?;
    Ok(format!("the topic {flows_topic} has {partitions} partitions"))
}
