//! A kick or a ban is sent only to the player whom its approver was shown.

use picket_core::action::Observation;
use picket_executor::{Approval, Checks, Decision, Named, Subject};

use super::FIVEM;
use crate::{ConnectorKind, Connectors, Player};

pub struct Removal {
    pub id: u32,
}

impl Checks for Removal {
    fn subject(&self) -> Subject {
        Subject::Identity(Named { connector: FIVEM.name(), name: self.id.to_string() })
    }

    fn caution_about(&self, seen: &Observation) -> Option<String> {
        let id = self.id;
        match seen.player_online {
            Some(true) => None,
            Some(false) => {
                Some(format!("Nobody has id {id} now, so approving this sends nothing."))
            }
            None => Some(format!(
                "Picket could not check who has id {id}: {}. It sends nothing until you have seen \
             who that is. If you approve, it looks again, and asks you once more with the name.",
                seen.why_unchecked()
            )),
        }
    }

    fn detail_for_approver(&self, seen: &Observation) -> Option<String> {
        seen.player_name.as_ref().map(|name| format!("Player: {name}"))
    }

    fn against_approved(&self, approval: &Approval) -> Option<Decision> {
        if approval.server_has_restarted {
            return Some(Decision::refuse(
                "the server has restarted since, so that id may be another player's",
            ));
        }
        let then = approval.then_seen;
        let now = approval.now_seen?;
        Some(match (then.player_online, now.player_online) {
            (_, Some(false)) => Decision::skip("that player is not online"),
            (_, None) => Decision::refuse(format!(
                "Picket could not check who has that id now, so it sent nothing: {}",
                now.why_unchecked()
            )),
            (None, Some(true)) => Decision::Ask(
                "Picket has only now learned who has that id, so check the name".into(),
            ),
            (Some(true), Some(true)) if then.is_same_player(now) => return None,
            (Some(_), Some(true)) => Decision::refuse("that id is now another player's"),
        })
    }
}

pub async fn look(set: &Connectors, id: u32) -> Observation {
    match find(set, id).await {
        Ok(None) => Observation { player_online: Some(false), ..Observation::default() },
        Ok(Some(player)) => Observation {
            player_online: Some(true),
            player_name: Some(player.name),
            player_licence: player.licence,
            ..Observation::default()
        },
        Err(why) => Observation { unchecked: Some(why), ..Observation::default() },
    }
}

/// From the first connector that can say who has the id. The error has each one's reason.
async fn find(set: &Connectors, id: u32) -> Result<Option<Player>, String> {
    let mut reasons = Vec::new();
    let configured = set.parts();
    for part in [ConnectorKind::TXADMIN, ConnectorKind::GAME, ConnectorKind::RCON] {
        if !configured.contains(&part) {
            continue;
        }
        let answer = async {
            match part {
                ConnectorKind::TXADMIN => set.txadmin()?.player(id).await,
                ConnectorKind::GAME => set.game()?.player(id).await,
                _ => set.rcon()?.player(id).await.map(Some),
            }
        };
        match answer.await {
            Ok(player) => return Ok(player),
            Err(failure) => reasons.push(set.cause(part, failure).to_string()),
        }
    }
    Err(reasons.join("; "))
}
