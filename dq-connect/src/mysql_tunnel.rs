//! TLS to MySQL that trusts only the certificate authorities in one file.
//!
//! The driver always adds the public authorities to those that it is given. `verify_ca` checks no
//! host name, so any web site's certificate would pass. The driver therefore connects to a private
//! socket, and this tunnel relays its packets to the server over its own TLS connection.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::Duration;

use dq_core::{Error, Result};
use rustls::pki_types::ServerName;
use tempfile::TempDir;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio::net::{TcpStream, UnixListener, UnixStream};
use tokio_rustls::TlsConnector;
use tokio_rustls::client::TlsStream;

use crate::address::Address;
use crate::tls::{self, Verification};

/// The flag for TLS, which is in the second byte of the capabilities.
const CLIENT_SSL: u8 = 0x08;
/// The length of the SSLRequest packet, which is a prefix of the client's first packet.
const SSL_REQUEST_BYTES: usize = 32;
const OK: u8 = 0x00;
const ERROR: u8 = 0xFF;
/// `caching_sha2_password` sends this for a cached password, and then its result without waiting
/// for the client.
const FAST_AUTHENTICATION: [u8; 2] = [0x01, 0x03];
const BUFFER_BYTES: usize = 64 << 10;

/// A tunnel for one connection. It can be dropped once the connection has logged in.
pub struct MysqlTunnel {
    folder: TempDir,
    failure: Receiver<io::Error>,
}

struct Relay {
    host: String,
    port: u16,
    connector: TlsConnector,
    timeout: Duration,
    failure: Sender<io::Error>,
}

impl MysqlTunnel {
    /// Starts to listen. The server's certificate must be signed by one of the `authorities`.
    pub fn open(
        address: &Address,
        (host, port): (&str, u16),
        authorities: &Path,
        checks_name: bool,
    ) -> Result<Self> {
        use std::os::unix::fs::PermissionsExt;

        let verification = Verification::Authority { file: authorities.to_owned(), checks_name };
        let config = tls::builder(&verification, rustls::DEFAULT_VERSIONS)
            .map_err(|problem| address.error(problem))?
            .with_no_client_auth();
        let (sender, failure) = channel();
        let relay = Relay {
            host: host.to_owned(),
            port,
            connector: Arc::new(config).into(),
            timeout: address.connect_timeout()?,
            failure: sender,
        };
        let start = || {
            let private = std::fs::Permissions::from_mode(0o700);
            let folder = tempfile::Builder::new().permissions(private).tempdir()?;
            let tunnel = Self { folder, failure };
            let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
            let listener = runtime.block_on(async { UnixListener::bind(tunnel.socket()) })?;
            std::thread::Builder::new().spawn(move || runtime.block_on(relay.serve(listener)))?;
            Ok(tunnel)
        };
        start().map_err(|error| Error::io("open a socket in the temporary folder", error))
    }

    /// Where the driver is to connect.
    pub fn socket(&self) -> PathBuf {
        self.folder.path().join("mysql")
    }

    /// Why the tunnel closed during the login, if it did.
    pub fn failure(&self) -> Option<io::Error> {
        self.failure.try_recv().ok()
    }
}

impl Relay {
    async fn serve(self, listener: UnixListener) {
        let Ok(Ok((mut driver, _))) = tokio::time::timeout(self.timeout, listener.accept()).await
        else {
            return;
        };
        drop(listener);
        // The caller has its own timeout and reports it. This one only frees the thread.
        match tokio::time::timeout(2 * self.timeout, self.log_in(&mut driver)).await {
            Ok(Ok(Some(mut server))) => {
                // The driver sees any failure as a lost connection.
                _ = tokio::io::copy_bidirectional_with_sizes(
                    &mut driver,
                    &mut server,
                    BUFFER_BYTES,
                    BUFFER_BYTES,
                )
                .await;
            }
            Ok(Err(error)) => _ = self.failure.send(error),
            Ok(Ok(None)) | Err(_) => {}
        }
    }

    /// Relays the login, and inserts a request for TLS. Returns `None` if the server greets with an
    /// error.
    async fn log_in(&self, driver: &mut UnixStream) -> io::Result<Option<TlsStream<TcpStream>>> {
        let mut server = TcpStream::connect((self.host.as_str(), self.port)).await?;
        server.set_nodelay(true)?;
        let (_, greeting) = read_packet(&mut server).await?;
        if greeting.first() == Some(&ERROR) {
            return write_packet(driver, 0, &greeting).await.map(|()| None);
        }
        if !offers_tls(&greeting) {
            return Err(io::Error::other("the server offers no TLS, which `ssl_mode` asks for"));
        }
        write_packet(driver, 0, &greeting).await?;

        let (_, mut response) = read_packet(driver).await?;
        if response.len() < SSL_REQUEST_BYTES {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        response[1] |= CLIENT_SSL;
        write_packet(&mut server, 1, &response[..SSL_REQUEST_BYTES]).await?;
        let name = ServerName::try_from(self.host.clone()).map_err(io::Error::other)?;
        let mut server = self.connector.connect(name, server).await?;
        write_packet(&mut server, 2, &response).await?;

        // The inserted packet puts the server's sequence numbers one ahead until the login ends.
        loop {
            let (number, packet) = read_packet(&mut server).await?;
            write_packet(driver, number.wrapping_sub(1), &packet).await?;
            if matches!(packet.first(), Some(&(OK | ERROR))) {
                return Ok(Some(server));
            }
            if packet != FAST_AUTHENTICATION {
                let (number, answer) = read_packet(driver).await?;
                write_packet(&mut server, number.wrapping_add(1), &answer).await?;
            }
        }
    }
}

/// After the server's version and its NUL come 13 bytes, and then the capabilities.
fn offers_tls(greeting: &[u8]) -> bool {
    let version_end = greeting.iter().position(|byte| *byte == 0);
    version_end.and_then(|end| greeting.get(end + 15)).is_some_and(|flags| flags & CLIENT_SSL != 0)
}

/// Returns the packet's sequence number and its content.
async fn read_packet(from: &mut (impl AsyncRead + Unpin)) -> io::Result<(u8, Vec<u8>)> {
    let [low, middle, high, number] = from.read_u32().await?.to_be_bytes();
    let mut content = vec![0; u32::from_le_bytes([low, middle, high, 0]) as usize];
    from.read_exact(&mut content).await?;
    Ok((number, content))
}

async fn write_packet(
    to: &mut (impl AsyncWrite + Unpin),
    number: u8,
    content: &[u8],
) -> io::Result<()> {
    let mut header = (content.len() as u32).to_le_bytes();
    header[3] = number;
    to.write_all(&[&header, content].concat()).await?;
    to.flush().await
}
