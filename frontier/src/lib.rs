//! What to fetch next, and when: per-host queues, politeness, retries and the seen set.
//!
//! A [`Frontier`] has one owner and no clock or socket: the time goes in, and a [`Lease`] or the next wake-up
//! comes out. Its memory runs ahead of its store, which changes only in [`Frontier::commit`], all at once.

mod frontier;
mod host;
mod log;
mod politeness;
mod queue;
mod seen;
mod store;
mod task;

pub use frontier::{Frontier, HostStatus, Lease, Next, Waiting};
pub use politeness::{Contact, HostBudget, Politeness};
pub use store::StoreError;
pub use task::{Lane, Task};
