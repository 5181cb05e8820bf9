// What is worth offering to whoever is signed in. The daemon checks each request for itself.

/** @import { Identity } from "picket-api" */

const ROLES = ["viewer", "staff", "admin"];

/**
 * @param {Identity} me
 * @param {Identity["role"]} role
 */
export function hasRole(me, role) {
  return ROLES.indexOf(me.role) >= ROLES.indexOf(role);
}

/**
 * For what belongs to no one target: packs, processes, unexplained lines and the model.
 * @param {Identity} me
 * @param {Identity["role"]} role
 */
export function hasRoleEverywhere(me, role) {
  return me.targets === null && hasRole(me, role);
}
