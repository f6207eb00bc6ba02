//! Both programs together, from traffic to alerts.

mod collector;
mod dashboard;
mod detection;
mod kafka;
mod live;
mod manual;
mod models;
mod overload;
mod public_data;
mod rsyslog;
mod scores;
mod service;
mod stored;
mod watchdog;
