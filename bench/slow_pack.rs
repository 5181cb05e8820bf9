//! A pack that spends as long on a line as the line asks for.

use std::hint::black_box;

use picket_rule_sdk::{Context, Hit, Manifest, Pack, Problem, Rule, Test, Trigger};

/// The most hits that one line may have.
const TRIGGERS: usize = 64;

pub struct Rules;

impl Pack for Rules {
    fn describe(_source: Option<&str>) -> Result<(Self, Manifest), Problem> {
        let mut manifest = Manifest::new("slow", "1.0.0");
        manifest.rule(Rule::new("slow", "Never fires"));
        let slow = manifest.pattern(r"^spin for (?<rounds>\d+)");
        for _ in 0..TRIGGERS {
            // A call's deadline grows with the lines that it is given.
            manifest.trigger(Trigger::any_of([slow]).for_rule("slow").context(50, 0));
        }
        let endless = manifest.pattern("^spin forever");
        manifest.trigger(Trigger::any_of([endless]).for_rule("slow"));
        manifest.test(Test::new("returns").lines("spin for 1").never_fires("slow"));
        Ok((Self, manifest))
    }

    fn on_hit(&self, hit: &Hit, _context: &mut Context) {
        // A pack has no clock, so the benchmark works out how many rounds take the time it wants.
        let rounds = hit.capture("rounds").and_then(|rounds| rounds.parse().ok());
        let mut state = 1_u64;
        for _ in 0..rounds.unwrap_or(u64::MAX) {
            state = state.wrapping_mul(state) ^ (state >> 7) ^ 0x9e37_79b9;
        }
        black_box(state);
    }
}

picket_rule_sdk::export_pack!(Rules);
