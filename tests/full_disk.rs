//! A full disk is told of without the store.
