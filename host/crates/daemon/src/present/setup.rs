//! The first run's form, and its tests.

use picket_api::wire::{
    SetupCheck, SetupChoice, SetupCondition, SetupForm, SetupHostKey, SetupObjection,
    SetupQuestion, SetupSection, SetupTrial,
};

use crate::setup;
use crate::setup::{Kind, LIST_HOST_KEYS, SECTIONS, Setup};

impl From<&Setup> for SetupForm {
    fn from(setup: &Setup) -> Self {
        let sections = SECTIONS.iter().map(|section| SetupSection {
            id: section.id,
            title: section.title,
            about: section.about,
            when: conditions(section.when),
            tested_when: section.tested_when.map(conditions),
            questions: section.questions.iter().map(Into::into).collect(),
        });
        Self { path: setup.path.to_string_lossy().into(), sections: sections.collect() }
    }
}

impl From<&setup::Question> for SetupQuestion {
    fn from(question: &setup::Question) -> Self {
        let (kind, choices) = kind_and_choices(question.kind);
        Self {
            key: question.key,
            label: question.label,
            help: question.help,
            kind,
            choices,
            default: question.default,
            optional: question.is_optional,
            when: conditions(question.when),
        }
    }
}

pub fn setup_trial(tried: Result<setup::Trial, setup::Objection>) -> SetupTrial {
    let (trial, objection) = match tried {
        Ok(trial) => (trial, None),
        Err(objection) => (setup::Trial::default(), Some(objection.into())),
    };
    let checks = trial.checks.into_iter().map(|(part, check)| SetupCheck {
        part,
        grade: check.grade.name(),
        message: check.message,
        hint: check.hint,
    });
    let host_key = trial.new_host_key.map(|key| SetupHostKey {
        address: key.address,
        algorithm: key.algorithm,
        fingerprint: key.fingerprint,
        known_hosts: key.known_hosts.to_string_lossy().into(),
        command: LIST_HOST_KEYS,
    });
    SetupTrial { checks: checks.collect(), host_key, found: trial.found, objection }
}

impl From<setup::Objection> for SetupObjection {
    fn from(setup::Objection { question, message, hint }: setup::Objection) -> Self {
        Self { question: question.map(str::to_owned), message, hint }
    }
}

pub(super) fn kind_and_choices(kind: Kind) -> (&'static str, Vec<SetupChoice>) {
    let (name, choices) = match kind {
        Kind::Text => ("text", &[][..]),
        Kind::Lines => ("lines", &[][..]),
        Kind::Secret => ("secret", &[][..]),
        Kind::Switch => ("switch", &[][..]),
        Kind::Choice(choices) => ("choice", choices),
    };
    (name, choices.iter().map(|&(value, label)| SetupChoice { value, label }).collect())
}

pub(super) fn conditions(all: &[setup::Condition]) -> Vec<SetupCondition> {
    all.iter().map(|&(question, answers)| SetupCondition { question, answers }).collect()
}
