//! Both programs together, from traffic to alerts.

mod detection;
mod live;
mod manual;
mod models;
mod public_data;
mod rsyslog;
mod scores;
