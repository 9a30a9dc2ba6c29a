//! A webhook on loopback, which keeps what is posted to it.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::mpsc::{Receiver, channel};
use std::time::Instant;

use serde_json::Value as Json;

/// The path of the address, which is the secret of a webhook. Every answer echoes it.
pub const KEY: &str = "T0/B0/secret-key";

/// A running server.
pub struct Hook {
    /// Where to post.
    pub address: String,
    /// Each body, with the time that it arrived.
    pub posts: Receiver<(Instant, Json)>,
}

impl Hook {
    /// Gives the statuses in `answers` in turn, and the last from then on. An empty one is no answer.
    pub fn answering(answers: &'static [&'static str]) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = format!("http://{}/{KEY}", listener.local_addr().unwrap());
        let (sender, posts) = channel();
        std::thread::spawn(move || {
            let mut unanswered = Vec::new();
            for (index, stream) in listener.incoming().enumerate() {
                let mut stream = stream.unwrap();
                let body = read_body(&stream);
                _ = sender.send((Instant::now(), body));
                match answers[index.min(answers.len() - 1)] {
                    "" => unanswered.push(stream),
                    status => {
                        let head = format!("connection: close\r\ncontent-length: {}", KEY.len());
                        write!(stream, "HTTP/1.1 {status}\r\n{head}\r\n\r\n{KEY}").unwrap();
                    }
                }
            }
        });
        Self { address, posts }
    }

    /// The bodies that were posted since the last call.
    pub fn bodies(&self) -> Vec<Json> {
        self.posts.try_iter().map(|(_, body)| body).collect()
    }
}

fn read_body(stream: &TcpStream) -> Json {
    let mut reader = BufReader::new(stream);
    let lines = (&mut reader).lines().map(Result::unwrap);
    let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
    let length = head.iter().find_map(|line| line.strip_prefix("content-length: ")).unwrap();
    let mut body = vec![0; length.parse().unwrap()];
    reader.read_exact(&mut body).unwrap();
    serde_json::from_slice(&body).unwrap()
}
