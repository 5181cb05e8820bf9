//! No secret leaves this machine.
