//! A channel that closes when dropped. russh's stays open, and uses up one of sshd's sessions.

use std::ops::{Deref, DerefMut};

use russh::client::Msg;
use russh::{Channel, ChannelStream};
use tokio::runtime::Handle;

pub struct Session(Option<Channel<Msg>>);

const HELD: &str = "the channel is taken only with the session";

impl Session {
    pub(super) fn new(channel: Channel<Msg>) -> Self {
        Self(Some(channel))
    }

    /// The stream closes the channel by itself.
    pub(super) fn into_stream(mut self) -> ChannelStream<Msg> {
        self.0.take().expect(HELD).into_stream()
    }
}

impl Deref for Session {
    type Target = Channel<Msg>;

    fn deref(&self) -> &Self::Target {
        self.0.as_ref().expect(HELD)
    }
}

impl DerefMut for Session {
    fn deref_mut(&mut self) -> &mut Self::Target {
        self.0.as_mut().expect(HELD)
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        if let (Some(channel), Ok(runtime)) = (self.0.take(), Handle::try_current()) {
            runtime.spawn(async move { channel.close().await });
        }
    }
}
