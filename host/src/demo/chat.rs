//! A simulated Discord channel, on loopback.

use std::net::Ipv4Addr;
use std::sync::mpsc::{self, Receiver};

use anyhow::Result;
use axum::routing::post;
use axum::{Json, Router};
use serde_json::{Value, json};
use tokio::net::TcpListener;

pub struct Chat {
    /// Its `[[notify]]` table.
    pub config: String,
    /// The text of each message.
    pub messages: Receiver<String>,
}

impl Chat {
    /// It is served for as long as the runtime lasts.
    pub async fn open() -> Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
        let config = format!(
            "\n[[notify]]\nkind = \"discord\"\nurl = \"http://{}/hook\"\n",
            listener.local_addr()?
        );
        let (sender, messages) = mpsc::channel();
        let take = async move |Json(body): Json<Value>| {
            // Nobody reads the channel once the story has ended.
            let _ = sender.send(body["content"].as_str().unwrap_or_default().to_owned());
            Json(json!({ "id": "1" }))
        };
        tokio::spawn(axum::serve(listener, Router::new().route("/hook", post(take))).into_future());
        Ok(Self { config, messages })
    }
}
