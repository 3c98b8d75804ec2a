//! Where a server listens.

use std::io::{self, Write};

use anyhow::{Context, Result};
use clap::Args;
use vicini_web::Server;

use crate::{progress, report};

#[derive(Args)]
pub struct ListenFlags {
    /// The port to listen on; 0 picks a free one
    #[arg(long, value_name = "N")]
    port: Option<u16>,

    /// The address to listen on. Any but loopback shows the model's rows to whoever can reach it
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1")]
    host: String,
}

impl ListenFlags {
    pub fn bind(&self, default_port: u16) -> Result<Server> {
        let (host, port) = (&self.host, self.port.unwrap_or(default_port));
        let server = Server::bind(host, port).with_context(|| {
            format!("cannot listen on {host}, port {port}; choose another --port or --host")
        })?;
        if !server.is_local() {
            let text =
                "whoever can reach this address can read the model's rows; there is no password";
            report::notes(host, &[vicini::Message::new(text)]);
        }
        Ok(server)
    }
}

/// The one line that a server prints, for people and for scripts that wait for it.
pub fn announce(url: &str) {
    progress::clear();
    _ = writeln!(io::stdout(), "Listening on {url} (Ctrl-C stops it)");
}
