//! Where a server listens.

use std::io::{self, Write};
use std::time::Duration;

use anyhow::{Context, Result, bail};
use clap::{Args, value_parser};
use vicini_web::{Limits, Server};

use crate::progress;
use crate::report::Usage;

#[derive(Args)]
pub struct ListenFlags {
    /// The port to listen on; 0 picks a free one
    #[arg(long, value_name = "N")]
    port: Option<u16>,

    /// The address to listen on. On any but loopback, training rows are shown only with a token
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1")]
    host: String,

    /// Show training rows only to requests with this token [default: VICINI_TOKEN, which other users cannot see]
    #[arg(long)]
    token: Option<String>,

    /// The most connections at once; past that, a new one displaces the one that has been silent longest
    #[arg(long, value_name = "N", default_value_t = Limits::DEFAULT.connections, value_parser = value_parser!(u32).range(1..=1_000_000))]
    connections: u32,

    /// Close a connection that is idle or stalled for this long
    #[arg(long, value_name = "SECONDS", default_value_t = Limits::DEFAULT.timeout.as_secs(), value_parser = value_parser!(u64).range(1..=86_400))]
    timeout: u64,
}

impl ListenFlags {
    pub fn bind(&self, default_port: u16) -> Result<Server> {
        let (host, port) = (&self.host, self.port.unwrap_or(default_port));
        let mut server = Server::bind(host, port).with_context(|| {
            format!("cannot listen on {host}, port {port}; choose another --port or --host")
        })?;
        server.limits =
            Limits { connections: self.connections, timeout: Duration::from_secs(self.timeout) };
        server.token = self.token()?;
        Ok(server)
    }

    fn token(&self) -> Result<Option<String>> {
        let inherited = || Some(std::env::var_os("VICINI_TOKEN")?.to_string_lossy().into_owned());
        let token = self.token.clone().or_else(inherited);
        // An empty one is usually a secret that failed to load.
        let fits_a_header =
            |token: &str| !token.is_empty() && token.bytes().all(|byte| byte.is_ascii_graphic());
        if !token.as_deref().is_none_or(fits_a_header) {
            bail!(Usage(
                "--token or VICINI_TOKEN must be one or more ASCII characters, with no spaces"
                    .into()
            ));
        }
        Ok(token)
    }
}

/// The one line that a server prints, for people and for scripts that wait for it.
pub fn announce(url: &str) {
    progress::clear();
    _ = writeln!(io::stdout(), "Listening on {url} (Ctrl-C stops it)");
}
