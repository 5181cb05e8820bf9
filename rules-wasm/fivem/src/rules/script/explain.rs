//! Causes and advice for the commonest script errors.

use crate::text::{between, contains_any, shorten};

const UPDATE: &str = "If the script is not yours, update it or send the trace to its author.";

/// The cause of an error, and what to do about it.
pub fn explain(error: &str) -> (String, String) {
    if let Some((export, provider)) = missing_export(error) {
        return (
            format!("{provider} is not running yet, failed to load, or has no export {export}."),
            format!(
                "Look for an earlier error from {provider}, and start it before this resource \
                 in server.cfg. If it is running, their versions do not match."
            ),
        );
    }
    let has = |parts: &[&str]| contains_any(error, parts);
    let (cause, advice) = if has(&["near '<\\1>'"]) {
        (
            "The file is escrow-protected and could not be decrypted.",
            "Upload the resource again in binary mode, with its .fxap file, and restart the \
             server.",
        )
    } else if is_syntax_error(error) {
        (
            "The text has a syntax error, so none of it runs.",
            "Look at that line and just above it for a missing comma, bracket, quote or `end`, \
             or undo the last edit.",
        )
    } else if has(&["global 'MySQL'"]) {
        (
            "The resource does not load the database library.",
            "List '@oxmysql/lib/MySQL.lua' first under server_scripts in its fxmanifest.lua, \
             then run `refresh` and restart it.",
        )
    } else if has(&["global 'ESX'", "upvalue 'ESX'", "global 'QBCore'", "upvalue 'QBCore'"]) {
        (
            "The script never got the framework's object.",
            "Start the framework first in server.cfg. Old scripts fetch the object with an event \
             that new frameworks have dropped, and must use the export instead.",
        )
    } else if has(&["(global '", "ReferenceError"]) {
        (
            "The script uses a name that is not defined on this side.",
            "Check that the file that defines it loaded, and comes earlier in fxmanifest.lua. \
             Client and browser functions do not exist on the server.",
        )
    } else if has(&["Cannot find module", "module '"]) {
        (
            "A module that the script needs is missing.",
            "Install the resource's release instead of its source, or install its packages and \
             build it.",
        )
    } else if has(&["nil value", "got nil", "with nil", "of undefined", "of null", "NullReference"])
    {
        (
            "The script used a value that was not there: often a player who has left or not yet \
             loaded, a missing config entry, or a query that returned nothing.",
            "Look for a database error just before this one, then check the value before that \
             line uses it.",
        )
    } else if has(&["Execution of native"]) {
        (
            "A native was given a bad argument, often a player or entity that no longer exists.",
            "Check the arguments at the first line of the trace that is in a resource.",
        )
    } else {
        (
            "The script raised an error that nothing caught, so the rest of that call did not run.",
            "Start at the first line of the trace that is in a resource.",
        )
    };
    (cause.to_owned(), format!("{advice} {UPDATE}"))
}

pub fn is_syntax_error(error: &str) -> bool {
    contains_any(error, &[" near ", "SyntaxError"])
}

/// The export, and the resource that lacks it.
pub fn missing_export(error: &str) -> Option<(String, String)> {
    let export = between(error, "No such export ", " in resource ")?;
    let provider = error.split_once(" in resource ")?.1.split(' ').next()?;
    Some((shorten(export, 80), shorten(provider.trim_end_matches('.'), 80)))
}
