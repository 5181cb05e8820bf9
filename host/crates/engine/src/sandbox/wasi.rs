//! Enough WASI for a language's runtime to start, and no more.

use wasmtime::component::{Linker, Val};
use wasmtime_wasi::{WasiCtx, WasiCtxView, WasiView};

use super::imports::Imports;
use super::output::Output;
use super::{Fault, limits};

/// The version that wasmtime-wasi defines. Guests built for any 0.2 resolve to it.
const VERSION: &str = "0.2.12";

/// Without these a guest has nothing to wait on, so `poll` and `block` return at once.
const NEVER: [(&str, &str, &str); 6] = [
    ("clocks/monotonic-clock", "subscribe-duration", "a sleep"),
    ("clocks/monotonic-clock", "subscribe-instant", "a sleep"),
    ("sockets/instance-network", "instance-network", "the network"),
    ("sockets/ip-name-lookup", "resolve-addresses", "the network"),
    ("sockets/tcp-create-socket", "create-tcp-socket", "the network"),
    ("sockets/udp-create-socket", "create-udp-socket", "the network"),
];

/// Runtimes read these as they start, and then find them empty.
const ONLY_AT_START: [(&str, &str, &str); 2] = [
    ("cli/environment", "get-environment", "the environment"),
    ("filesystem/preopens", "get-directories", "files"),
];

pub fn link(linker: &mut Linker<Imports>) -> wasmtime::Result<()> {
    wasmtime_wasi::p2::add_to_linker_sync(linker)?;
    linker.allow_shadowing(true);
    for (interface, function, what) in NEVER {
        (linker.instance(&format!("wasi:{interface}@{VERSION}"))?)
            .func_new(function, move |_, _, _, _| Err(Fault::Forbidden(what).into()))?;
    }
    for (interface, function, what) in ONLY_AT_START {
        let mut interface = linker.instance(&format!("wasi:{interface}@{VERSION}"))?;
        interface.func_new(function, move |store, _, _, results| {
            if store.data().call.is_some() {
                return Err(Fault::Forbidden(what).into());
            }
            results.fill(Val::List(Vec::new()));
            Ok(())
        })?;
    }
    linker.allow_shadowing(false);
    Ok(())
}

pub fn context(output: &Output) -> WasiCtx {
    WasiCtx::builder()
        .stdout(output.clone())
        .stderr(output.clone())
        .allow_tcp(false)
        .allow_udp(false)
        .allow_ip_name_lookup(false)
        .max_random_size(limits::RANDOM_BYTES)
        .build()
}

impl WasiView for Imports {
    fn ctx(&mut self) -> WasiCtxView<'_> {
        WasiCtxView { ctx: &mut self.wasi, table: &mut self.handles }
    }
}
