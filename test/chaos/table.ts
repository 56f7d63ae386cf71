import { FAULTS, type Account } from './account.js'
import type { Verdict } from './judge.js'
import { CANCELLING, REWINDING } from './kills.js'
import type { Scenario } from './scenario.js'

export interface Outcome extends Verdict {
  scenario: string
  account: Account
}

const seconds = (ms: number | undefined) => (ms === undefined ? '-' : (ms / 1000).toFixed(1))

/** The kills in each scenario, and in each of its areas. A kill may be in several. */
export function killsByArea(scenarios: Scenario[], outcomes: Outcome[]): [string, number][] {
  const hits = outcomes.flatMap(({ scenario, account: { kills, stopped } }) => [
    ...kills.flatMap(({ areas }) => [scenario, ...areas.flatMap((area) => [area, `${scenario}: ${area}`])]),
    ...(stopped ? [`followed by ${stopped}`] : []),
  ])
  return [
    ...scenarios.flatMap(({ name, areas = {} }) => [
      name,
      ...Object.keys(areas).map((area) => `${name}: ${area}`),
    ]),
    ...['followed by cancel', 'followed by rewind', CANCELLING, REWINDING],
  ].map((area) => [area, hits.filter((hit) => hit === area).length])
}

export function totals(outcomes: Outcome[]): [string, number | string][] {
  const sum = (count: (outcome: Outcome) => number) =>
    outcomes.reduce((total, each) => total + count(each), 0)
  const kills = outcomes.flatMap(({ account }) => account.kills)
  const waits = outcomes.flatMap(({ account }) => account.resumeMs).sort((a, b) => a - b)
  const [median, longest] = [waits[Math.floor(waits.length / 2)], waits.at(-1)].map(seconds)
  return Object.entries({
    Trials: outcomes.length,
    Kills: kills.length,
    'Kills that hit the server': kills.filter(({ victim }) => victim !== 'worker').length,
    ...Object.fromEntries(
      Object.entries(FAULTS).map(([fault, label]) => [label, sum(({ faults }) => faults[fault].length)]),
    ),
    'Replies cut before they were stored': sum(({ cutReplies }) => cutReplies),
    'Turns to check an unknown outcome': sum(({ unknownOutcomes }) => unknownOutcomes),
    'Stops that needed another `resume`': sum(({ account }) => account.gaveUp),
    'Seconds from restart to work, median and longest': `${median}, ${longest}`,
  })
}

/** Markdown, in two columns. */
export function table(headings: [string, string], body: [string, number | string][]): string {
  const rows = [headings, ...body].map((row) => row.map(String))
  const [left, right] = [0, 1].map((at) => Math.max(4, ...rows.map((row) => row[at].length)))
  rows.splice(1, 0, ['-'.repeat(left), ':'.padStart(right, '-')])
  return rows.map(([label, value]) => `| ${label.padEnd(left)} | ${value.padStart(right)} |`).join('\n')
}
