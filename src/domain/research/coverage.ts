/** Coverage is counted, never estimated: the share of an item's questions that have a finding which passed its checks. */
import { z } from 'zod'
import type { Brief, ScopeItem } from './brief/index.js'
import { DEPTH_SETTINGS, type Depth } from './depth.js'
import { isCounted, type Finding } from './findings.js'
import { chosenItems, flaggedItems } from './brief/scope.js'

const itemCoverageSchema = z.object({
  topic: z.string(),
  coverage_percent: z.number(),
  covered_aspects: z.array(z.string()),
  missing_aspects: z.array(z.string()),
})

export const coverageSchema = z.object({
  /** The round that was measured; 0 before the first. */
  iteration: z.int(),
  overall_coverage: z.number(),
  target: z.number(),
  decision: z.enum(['continue', 'done']),
  reason: z.string(),
  by_scope: z.record(z.string(), itemCoverageSchema),
})
export type Coverage = z.infer<typeof coverageSchema>

type AnsweredQuestion = Pick<Finding, 'scope_item_id' | 'question' | 'verdict'>

/** Rounded down, so that a target never shows as met when it is not. The epsilon is for sums of thirds. */
const percent = (share: number) => Math.floor(share * 1000 + 1e-9) / 10

function measureItem({ id, topic, questions }: ScopeItem, findings: readonly AnsweredQuestion[]) {
  const answered = new Set(
    findings.filter((found) => found.scope_item_id === id && isCounted(found)).map((found) => found.question),
  )
  const covered = questions.filter((question) => answered.has(question))
  return {
    topic,
    coverage_percent: percent(covered.length / questions.length),
    covered_aspects: covered,
    missing_aspects: questions.filter((question) => !answered.has(question)),
  }
}

function decide(
  overall: number,
  round: number,
  depth: Depth,
  awaitsJudge: boolean,
): Pick<Coverage, 'decision' | 'reason'> {
  const { target_coverage: target, max_iterations: rounds } = DEPTH_SETTINGS[depth]
  if (overall >= target)
    return { decision: 'done', reason: `Coverage of ${overall}% meets the target of ${target}%.` }
  const shortfall = `Coverage of ${overall}% is below the target of ${target}%`
  if (awaitsJudge) return { decision: 'done', reason: `${shortfall}, since the other findings are unjudged.` }
  return round >= rounds
    ? { decision: 'done', reason: `${shortfall}, but round ${round} is the last at ${depth} depth.` }
    : {
        decision: 'continue',
        reason: `${shortfall}, so round ${round + 1} of ${rounds} looks for what is missing.`,
      }
}

interface CoverageInput {
  brief: Brief
  depth: Depth
  round: number
  /** Only this pass's findings, so that a continuation's items start from zero. */
  findings: readonly AnsweredQuestion[]
  /** The last pass's coverage, which the items outside a continuation keep. */
  earlier?: Coverage
  /** The findings of all passes. An item loses the coverage of one that a judge has refused since. */
  standing?: readonly AnsweredQuestion[]
}

/** Round 0, with no findings, gives the coverage that a pass starts from. */
export function measureCoverage({
  brief,
  depth,
  round,
  findings,
  earlier,
  standing,
}: CoverageInput): Coverage {
  const chosen = new Map(chosenItems(brief, depth).map((item) => [item.id, measureItem(item, findings)]))
  const kept = new Map(flaggedItems(brief).length > 0 ? Object.entries(earlier?.by_scope ?? {}) : [])
  for (const item of brief.scope_items)
    if (standing && kept.has(item.id)) kept.set(item.id, measureItem(item, standing))
  // More research would only find again what waits for the judge.
  const awaitsJudge = [...chosen].every(([id, { missing_aspects: missing }]) =>
    missing.every((question) =>
      findings.some((found) => found.scope_item_id === id && found.question === question),
    ),
  )
  const shares = [...chosen.values()].map(
    ({ covered_aspects: covered, missing_aspects: missing }) =>
      covered.length / (covered.length + missing.length),
  )
  const overall = percent(shares.reduce((sum, share) => sum + share, 0) / shares.length)
  return {
    iteration: round,
    overall_coverage: overall,
    target: DEPTH_SETTINGS[depth].target_coverage,
    ...decide(overall, round, depth, awaitsJudge),
    by_scope: Object.fromEntries(
      brief.scope_items.flatMap(({ id }) => {
        const measured = chosen.get(id) ?? kept.get(id)
        return measured ? [[id, measured]] : []
      }),
    ),
  }
}

/** Ends a pass below its target, because the next round's plan has no tasks. */
export function markExhausted(coverage: Coverage): Coverage {
  const { overall_coverage: overall, target } = coverage
  const reason = `Coverage of ${overall}% is below the target of ${target}%, but no new search is left to try.`
  return { ...coverage, decision: 'done', reason }
}

export function percentByScope({ by_scope }: Coverage): Record<string, number> {
  return Object.fromEntries(Object.entries(by_scope).map(([id, item]) => [id, item.coverage_percent]))
}

/** The items that executive depth left out, and that no earlier pass researched. */
export function unchosenItems(brief: Brief, { by_scope }: Coverage): ScopeItem[] {
  return brief.scope_items.filter(({ id }) => !Object.hasOwn(by_scope, id))
}

/** Coverage of all that a report holds, from the findings of every pass. A continuation's own counts only its items. */
export function measureReport(brief: Brief, coverage: Coverage, findings: readonly AnsweredQuestion[]) {
  const isResearched = ({ id }: ScopeItem) =>
    Object.hasOwn(coverage.by_scope, id) || findings.some((found) => found.scope_item_id === id)
  const items = brief.scope_items.filter(isResearched).map((item) => {
    const { coverage_percent, covered_aspects } = measureItem(item, findings)
    return {
      item,
      percent: coverage_percent,
      answered: covered_aspects.length,
      questions: item.questions.length,
    }
  })
  const total = (value: (item: (typeof items)[number]) => number) =>
    items.reduce((sum, item) => sum + value(item), 0)
  return {
    items,
    percent: percent(total(({ answered, questions }) => answered / questions) / Math.max(1, items.length)),
    answered: total(({ answered }) => answered),
    questions: total(({ questions }) => questions),
  }
}
