// Adds up the results, for plain tasks and project goals apart.
import { totalUsage } from '../dist/domain/run/usage.js'

const GRADED = ['solved', 'stricter', 'false_verified', 'unsolved']
const OUTCOMES = [...GRADED, 'error', 'skipped', 'not_run']

const sum = (values) => values.reduce((total, value) => total + value, 0)

function totalsOf(results) {
  const count = (...outcomes) => results.filter(({ outcome }) => outcomes.includes(outcome)).length
  return {
    total: results.length,
    graded: count(...GRADED),
    ...Object.fromEntries(OUTCOMES.map((outcome) => [outcome, count(outcome)])),
    usage: totalUsage(results.flatMap(({ usage }) => usage ?? [])),
    seconds: sum(results.map(({ seconds = 0 }) => seconds)),
  }
}

export function summarize(results) {
  const ofKind = (wanted) => results.filter(({ kind }) => kind === wanted)
  const plans = results.flatMap(({ project }) => project ?? [])
  return {
    model: results.find(({ model }) => model)?.model,
    tasks: totalsOf(ofKind('task')),
    projects: {
      ...totalsOf(ofKind('project')),
      validPlans: plans.filter(({ validPlan }) => validPlan).length,
      sessions: sum(plans.map(({ sessions }) => sessions)),
      sessionsCompleted: sum(plans.map(({ sessionsCompleted }) => sessionsCompleted)),
    },
    all: totalsOf(results),
  }
}
