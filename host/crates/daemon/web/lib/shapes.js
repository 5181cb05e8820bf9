// What the API gives, as far as the dashboard reads it. Times are RFC 3339.

/** @typedef {"info" | "warning" | "error" | "critical"} Severity */
/** @typedef {Record<string, string>} Fields */
/** @typedef {{ name: string, role: "viewer" | "staff" | "admin", targets: string[] | null, read_only: boolean }} Identity */

/**
 * @typedef {{
 *   pack: string, rule: string, title: string, severity: Severity, fallback: boolean, summary: string,
 *   cause: string | null, advice: string | null, fields: Fields, source: string,
 *   evidence: { source: string, line: number | null, text: string }[],
 * }} Diagnosis
 * @typedef {Diagnosis & {
 *   id: number, target: string, count: number, first_seen: string, last_seen: string,
 *   state: "open" | "acknowledged" | "silenced" | "resolved", silenced_until: string | null,
 *   cluster: number | null, muted: boolean, flapping: boolean, caused_by: number | null,
 *   resolved_by: "recovery" | "action" | "quiet" | "person" | null, resolved_at: string | null, duration_ms: number | null,
 *   all_clear: string | null, resources: string[], players: number,
 *   first: { summary: string } | null, latest: { summary: string } | null,
 * }} Incident
 * @typedef {{ kind: string, args: Fields, class: string | null, verdict: string, why: string }} Decision
 * @typedef {{
 *   triggers: { pack: string, rule: string | null, line: number, pattern: string, outcome: string, note: string | null }[],
 *   findings: (Diagnosis & { shadow: boolean, decisions: Decision[] })[],
 * }} Explanation
 */

/**
 * @typedef {{
 *   target: string, kind: string, args: Fields, class: string | null, origin: string,
 *   pack_file: string | null, reason: string, incident: number | null, command: string, via: string,
 *   repeats: number, player: string | null,
 * }} Request
 * @typedef {Request & {
 *   id: number, state: string, open: boolean, note: string, caution: string | null, evidence: string[],
 *   output: string, created: string, updated: string,
 * }} Action
 * @typedef {Action & {
 *   expires: string, dry_run: boolean, digest: string | null, objection: string | null,
 *   players: { count: number, names: string[], as_of: string } | null,
 * }} Approval
 * @typedef {Request & { id: number, time: string, action: number, event: string, note: string, actor: string, actor_via: string }} AuditEntry
 */

/**
 * @typedef {{
 *   id: string, state: string, note: string, diagnosis: string | null, command: string, cwd: string, origin: string,
 *   pid: number | null, started: string | null, action: number | null, matches: number, target: string,
 * }} Watch
 * @typedef {{
 *   number: number, started: string, duration_ms: number | null, outcome: string | null, reason: string,
 *   diagnosis: string | null, last_lines: string[],
 * }} Attempt
 * @typedef {{
 *   id: number, state: string, open: boolean, note: string, label: string, command: string, cwd: string,
 *   origin: string, attempts: number, retries: number, next_attempt: string | null, action: number | null,
 *   updated: string, target: string, history: Attempt[],
 * }} Task
 */

/**
 * @typedef {{
 *   id: number, state: "open" | "noise" | "learned", template: string, count: number, severity: Severity,
 *   first_seen: string, last_seen: string, targets: string[], examples: string[], inquiry: string,
 *   note: string | null,
 *   answer: { model: string, title: string, cause: string, advice: string, evidence: string[], actions: number[] } | null,
 *   draft: { rule: string, toml: string, lines: number, matched: number, objection: string | null } | null,
 * }} Cluster
 * @typedef {{ type: "start", model: string } | { type: "text", text: string } | { type: "tool", name: string }
 *   | { type: "answer", answer: string, conversation: number } | { type: "error", error: string }
 *   | { type: "waiting" }} AskEvent
 */

/**
 * @typedef {{ target: string, name: string, state: string, error: string | null }} Part
 * @typedef {{ file: string | null, line: number | null, message: string, hint: string | null }} Mistake
 * @typedef {{ calls: number, max_calls: number }} Budget
 * @typedef {{
 *   name: string, version: string, file: string | null, trusted: boolean, replaces: string | null, quarantined_on: string[], slow_on: string[],
 *   state: string, rules: number, events: number, busy_ms: number, shed: number, faults: number,
 *   last_fault: string | null, requests: string[], grants: string[], shadow: boolean,
 * }} Pack
 * @typedef {{
 *   version: string, ready: boolean, banner: string | null, targets: string[],
 *   sources: (Part & { lines: number, note?: string | null })[],
 *   connectors: (Part & { metrics: Record<string, number> })[],
 *   channels: { name: string, state: string, waiting: number, last_error: string | null }[],
 *   model: { model: string, hour: Budget, last_error: string | null } | null,
 *   escalations: Action[], stopped: { target: string, subject: string }[], dry_run: string[],
 *   target_states: { target: string, phase: { name: string, note: string } | null, maintenance: { until: string } | null }[],
 *   packs: Pack[], loading: string[], errors: Mistake[],
 * }} Status
 * @typedef {{ time: string, value: number }} Point
 * @typedef {{ target: string, metric: string, points: Point[] }} Series
 * @typedef {{ start: string, step_ms: number, counts: number[] }} Activity
 */

/**
 * @typedef {{ target: string, source: string, stream: string | null }} Place
 * @typedef {Place & { type: "lines", time: string, first_line: number, lines: string[] }} Lines
 * @typedef {Place & {
 *   type: "match", line: number, first_line: number, last_line: number, incident: number, pack: string,
 *   rule: string, severity: Severity, fallback: boolean, summary: string, fields: Fields,
 * }} Match
 * @typedef {Lines | Match | { type: "skipped", target: string, lines: number } | { type: "waiting" }} LiveEvent
 */

export {};
