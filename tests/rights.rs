//! Rights end when they are taken away.
