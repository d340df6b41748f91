//! Ctrl-C and SIGTERM: the first asks for a clean stop, and the second stops at once.

use std::time::Duration;

use anyhow::{Context, Result};
use tokio::{
    signal::unix::{SignalKind, signal},
    sync::watch,
};

pub const INTERRUPTED: u8 = 130;

#[derive(Clone)]
pub struct Stop(watch::Receiver<bool>);

impl Stop {
    /// Takes over the signals. They have a thread of their own, so the second one works whatever else is going on.
    pub fn listen() -> Result<Self> {
        let (sender, receiver) = watch::channel(false);
        let start = || {
            let runtime = tokio::runtime::Builder::new_current_thread().enable_io().build()?;
            let [interrupt, terminate, too_large] = {
                let _inside = runtime.enter();
                // With SIGXFSZ caught, passing `ulimit -f` is an error like a full disk, and not sudden death.
                [SignalKind::interrupt(), SignalKind::terminate(), SignalKind::from_raw(25)].map(signal)
            };
            let (mut interrupt, mut terminate, too_large) = (interrupt?, terminate?, too_large?);
            let listen = async move {
                let _caught = too_large;
                loop {
                    tokio::select! { _ = interrupt.recv() => {}, _ = terminate.recv() => {} }
                    if sender.send_replace(true) {
                        std::process::exit(INTERRUPTED.into());
                    }
                    tracing::info!("stopping; a second Ctrl-C stops at once, and loses nothing either");
                }
            };
            std::thread::Builder::new().name("signals".to_owned()).spawn(move || runtime.block_on(listen))
        };
        start().context("cannot listen for signals")?;
        Ok(Self(receiver))
    }

    /// Leaves the signals alone, for a command that is safe to kill at any moment.
    pub fn by_default_action() -> Self {
        Self(watch::channel(false).1)
    }

    pub fn is_asked(&self) -> bool {
        *self.0.borrow()
    }

    pub async fn asked(&mut self) {
        let _ = self.0.wait_for(|is_asked| *is_asked).await;
    }

    /// Waits until `time` by the wall clock, which goes on while a machine sleeps. Returns false if asked to stop.
    pub fn sleep_until(&self, time: jiff::Timestamp) -> bool {
        while !self.is_asked() && jiff::Timestamp::now() < time {
            std::thread::sleep(Duration::from_millis(100));
        }
        !self.is_asked()
    }
}
