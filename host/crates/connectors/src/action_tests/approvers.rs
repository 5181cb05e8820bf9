//! Who may answer an approval. The executor checks this itself, whichever way the answer came.

use picket_core::action::Objection;
use picket_core::principal::Actor;
use picket_core::rights::{Rights, UserRole};
use picket_executor::NotTaken;

use super::*;

const STOP: &str = "resource.stop resource=shop";

fn asked_by_ana(bench: &mut Bench) -> i64 {
    bench.ask(Origin::User { name: "ana".into() }, STOP)
}

fn approval(action: i64, name: &str, role: UserRole, target: &str) -> ApprovalAnswer {
    let by = Principal { actor: Actor::User { name: name.into() }, via: Via::Dashboard };
    let rights = Rights { role, targets: Targets::one(target) };
    ApprovalAnswer { action, approved: true, by, rights, digest: None }
}

impl Bench {
    fn answer_with(&mut self, answer: ApprovalAnswer) -> Result<i64, NotTaken> {
        let (taken, effects) = self.executor.decide(answer, self.now).unwrap();
        self.effects.extend(effects);
        self.settle();
        taken
    }

    fn digest_of(&self, id: i64) -> Option<String> {
        self.executor.store.action(id).unwrap().as_ref().map(Action::approval_digest)
    }
}

#[test]
fn only_the_targets_staff_can_answer() {
    let mut bench = Bench::new("");
    let id = asked_by_ana(&mut bench);
    for approved in [true, false] {
        let viewer = ApprovalAnswer { approved, ..approval(id, "bo", UserRole::Viewer, "rp") };
        assert!(matches!(bench.answer_with(viewer), Err(NotTaken::Forbidden(Objection::NotStaff))));
        let outsider = ApprovalAnswer { approved, ..approval(id, "bo", UserRole::Admin, "dev") };
        assert!(matches!(bench.answer_with(outsider), Err(NotTaken::Missing(_))));
    }
    assert!(bench.answer_with(approval(id, "ana", UserRole::Staff, "rp")).is_ok());
}

#[test]
fn with_a_separate_approver_a_requester_can_only_deny() {
    let mut bench = Bench::new("separate_approver = true");
    let id = asked_by_ana(&mut bench);
    let own = approval(id, "ana", UserRole::Admin, "rp");
    let refusal = bench.answer_with(own.clone());
    assert!(matches!(refusal, Err(NotTaken::Forbidden(Objection::OwnRequest))));
    assert!(bench.answer_with(ApprovalAnswer { approved: false, ..own }).is_ok());

    let id = bench.ask(Origin::Operator, STOP);
    assert!(!bench.approve(id) && bench.sent.is_empty());
    assert!(bench.answer_with(approval(id, "ana", UserRole::Staff, "rp")).is_ok());
    assert_eq!(bench.sent.len(), 1);
}

#[test]
fn an_answer_to_the_first_question_about_a_kick_does_not_answer_the_second() {
    let mut bench = Bench::new("");
    let id = bench.ask(Origin::Operator, "player.kick player=7");
    let first =
        ApprovalAnswer { digest: bench.digest_of(id), ..ApprovalAnswer::of_operator(id, true) };
    bench.seen.player_online = Some(true);
    bench.seen.player_name = Some("Mia".into());
    assert!(bench.answer_with(first.clone()).is_ok());
    assert!(matches!(bench.answer_with(first.clone()), Err(NotTaken::Changed(_))));
    assert!(bench.sent.is_empty());
    assert!(bench.answer_with(ApprovalAnswer { digest: bench.digest_of(id), ..first }).is_ok());
    assert_eq!(bench.sent.len(), 1);
}
