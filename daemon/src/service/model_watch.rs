//! Loads the model file whenever it changes, on a thread of its own.

use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::thread::{self, JoinHandle};

use anyhow::{Result, anyhow};

use crate::config::Config;
use crate::model::Loaded;

/// Changes with the file's content, owner or mode, and when another file takes its name.
type Version = (u64, u64, i64, i64);

pub struct ModelWatch {
    /// At the last look, and at the last attempt to load.
    seen: Option<Version>,
    tried: Option<Version>,
    loading: Option<JoinHandle<Result<Loaded>>>,
}

impl ModelWatch {
    /// Loads the model, if there is one yet.
    pub fn start(config: &Config) -> (Self, Option<Result<Loaded>>) {
        let file = config.present_model_file();
        let seen = file.as_deref().and_then(version);
        let loaded = file.map(|file| Loaded::for_live(&file, config));
        (Self { seen, tried: seen, loading: None }, loaded)
    }

    /// Loads the file again even if it is the same, since the engine may not be.
    pub fn forget(&mut self) {
        self.tried = None;
    }

    pub fn poll(&mut self, config: &Config) -> Option<Result<Loaded>> {
        if let Some(done) = self.loading.take_if(|thread| thread.is_finished()) {
            return Some(done.join().unwrap_or_else(|_| Err(anyhow!("loading the model failed"))));
        }
        let file = config.model_file()?;
        let before = std::mem::replace(&mut self.seen, version(&file));
        // A file that is still being copied looks different at each look.
        if self.seen.is_some()
            && self.seen == before
            && self.seen != self.tried
            && self.loading.is_none()
        {
            let config = config.clone();
            self.tried = self.seen;
            self.loading = Some(thread::spawn(move || Loaded::for_live(&file, &config)));
        }
        None
    }
}

fn version(file: &Path) -> Option<Version> {
    let file = file.metadata().ok().filter(|file| file.is_file())?;
    Some((file.ino(), file.len(), file.ctime(), file.ctime_nsec()))
}
