//! HTTP/1.x over a connection of our own, so that the bytes on the wire are the bytes recorded.

use std::io::ErrorKind;

use fingerpost_model::ReasonCode;
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    time::timeout,
};

use super::{
    Failure, Fetcher,
    connect::{Connection, connect},
    reply::{Reply, Stop},
    request::Outgoing,
};

/// The read buffer starts at this size, and grows while reads fill it.
const FIRST_READ: usize = 16 << 10;

impl Fetcher {
    pub(super) async fn fetch_http1(&self, outgoing: &Outgoing<'_>, reply: &mut Reply<'_>) -> Result<(), Stop> {
        if let Some(idle) = self.pool.take(outgoing.url) {
            match self.exchange(idle, outgoing, reply).await {
                // The server closed an idle connection as we used it, which is no failure of the URL's.
                Err(Stop::Failed(failure)) if failure.code == ReasonCode::Disconnected && reply.is_empty() => {}
                ended => return ended,
            }
        }
        let silent = |_| {
            Err(Failure {
                is_local: true,
                ..Failure::passing(ReasonCode::Connect, "No connection was made within --timeout.")
            })
        };
        let connection = timeout(self.settings.limits.timeout, Box::pin(connect(outgoing.url, &self.settings)))
            .await
            .unwrap_or_else(silent);
        self.exchange(connection.map_err(Stop::Failed)?, outgoing, reply).await
    }

    async fn exchange(
        &self,
        mut connection: Connection,
        outgoing: &Outgoing<'_>,
        reply: &mut Reply<'_>,
    ) -> Result<(), Stop> {
        let (patience, stream) = (self.settings.limits.timeout, &mut connection.stream);
        (reply.address, reply.tls) = (connection.address, connection.tls);
        reply.answers(outgoing);
        let send = async {
            stream.write_all(&outgoing.to_bytes(false)).await?;
            stream.flush().await
        };
        timeout(patience, send).await.map_err(|_| reply.timed_out())?.map_err(|_| reply.broke_off())?;
        let mut buffer = Vec::with_capacity(FIRST_READ.min(self.pace.read_size));
        while !reply.is_done() {
            match timeout(patience, stream.read_buf(&mut buffer)).await.map_err(|_| reply.timed_out())? {
                Ok(0) => return reply.closed(),
                // Many servers end TLS without its closing alert, and browsers accept that.
                Err(cause) if cause.kind() == ErrorKind::UnexpectedEof => return reply.closed(),
                Err(_) => return Err(reply.broke_off()),
                Ok(_) => reply.feed(&buffer).await?,
            }
            if buffer.len() == buffer.capacity() && buffer.len() < self.pace.read_size {
                buffer = Vec::with_capacity((buffer.len() * 4).min(self.pace.read_size));
            }
            buffer.clear();
        }
        if reply.leaves_connection_usable() {
            self.pool.put(outgoing.url, connection);
        }
        Ok(())
    }
}
