//! The form with every dry run's switch.

use super::editor::{Editor, Place};
use super::form::{Field, Filled, Form, Part, switch};
use super::{Source, Subject};
use crate::setup::{Kind, YES};

const ELSEWHERE: &str = "elsewhere";

pub fn read(source: &Source) -> Form {
    let config = &source.config;
    let field = |key, label, is_on| Field::new(key, Kind::Switch, label, switch(is_on));
    let targets = config.targets.iter();
    let fields = targets
        .map(|target| field(key_of(&target.name), target.name.as_str(), target.safety.dry_run))
        .chain([field(ELSEWHERE.to_owned(), "Watches and tasks", config.safety.dry_run)]);
    let about = "In a dry run, Picket records what it would do, and changes nothing.".to_owned();
    let part = Part { id: "dry-run", title: "Dry run", about, when: &[], fields: fields.collect() };
    Form::new(Subject::DryRun, Some(Place::default()), vec![part])
}

pub fn write(filled: &Filled, editor: &mut Editor, source: &Source) {
    let elsewhere = filled.answer(ELSEWHERE) == Some(YES);
    if filled.is_given(ELSEWHERE) {
        editor.set(&Place::of("safety").key("dry_run"), elsewhere);
    }
    for (index, target) in source.config.targets.iter().enumerate() {
        let place = Place::of("target").nth(index).keys("safety.dry_run");
        let wanted = filled.answer(&key_of(&target.name)) == Some(YES);
        // A target with no key of its own would follow `[safety]`, whatever its switch showed.
        if editor.get(&place).and_then(|own| own.as_bool()).unwrap_or(elsewhere) != wanted {
            editor.set(&place, wanted);
        }
    }
}

fn key_of(target: &str) -> String {
    format!("target.{target}")
}
