// What /state.json holds. Times are seconds since 1970.

/**
 * @typedef {object} State
 * @property {string[]} sources
 * @property {number | null} now
 * @property {number} flows_per_second
 * @property {Outcome} outcome
 * @property {Scores | null} scores
 * @property {Span | null} recent
 * @property {Span | null} whole
 * @property {Incident[]} incidents
 * @property {{timestamp: number, summary: string | null}[]} summaries
 * @property {number} dropped
 * @property {number} malformed
 * @property {number} repeated
 * @property {number} unattributed
 */

/**
 * @typedef {object} Outcome
 * @property {number} flows
 * @property {number | null} onset
 * @property {number | null} first_true_alert
 * @property {number} false_alerts
 * @property {number} alerts
 */

/**
 * Bin `n` holds the scores above edge `n - 1`, up to edge `n`.
 * @typedef {object} Scores
 * @property {number[]} edges
 * @property {number} threshold_edge
 * @property {boolean} has_mixed_thresholds
 * @property {number[]} benign
 * @property {number[]} attack
 * @property {number[]} recent
 * @property {{hosts: [host: string, bin: number][], floor: number}} leaders
 */

/**
 * @typedef {object} Span
 * @property {number} start
 * @property {number} end
 * @property {number} width
 * @property {Column[]} columns
 * @property {{width: number, rows: Row[], hosts_left_out: number}} heatmap
 */

/**
 * @typedef {object} Column
 * @property {number} flows_per_second
 * @property {number | null} benign_peak
 * @property {number | null} attack_peak
 */

/** @typedef {{host: string, cells: Record<string, {alerts: number, severity: string}>}} Row */

/**
 * @typedef {object} Incident
 * @property {number} timestamp
 * @property {string} event
 * @property {string} severity
 * @property {string} host
 * @property {number | null} since
 * @property {number | null} score
 * @property {number | null} flagged_flows
 * @property {string | null} sensor
 * @property {Activity[]} activities
 * @property {boolean} is_attack
 */

/**
 * @typedef {object} Activity
 * @property {string} direction
 * @property {string} service
 * @property {string} peer
 * @property {number} flows
 * @property {string[]} reasons
 * @property {string | null} server_name
 * @property {string} community_id
 */

/** @param {Incident} incident */
export const isOpen = (incident) => incident.event !== "incident_closed";

/** @param {State} state */
export const hasLabels = (state) => state.outcome.onset !== null;

/** @param {number[]} counts */
export const sum = (counts) => counts.reduce((total, count) => total + count, 0);

/**
 * @param {number[]} bins
 * @param {number} edge
 */
export const flowsAbove = (bins, edge) => sum(bins.slice(edge + 1));
