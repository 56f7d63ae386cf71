/** Warnings about a plan's briefs and checks, which the plan's own text cannot show. */
import { openCtx } from '../../adapters/project/ctx.js'
import { whyNoCheck } from '../../domain/checks/cannot-fail.js'
import { checkCommandOf } from '../../domain/project/files/brief.js'
import { executorOf } from '../../domain/project/files/brief-executor.js'
import { projectCheckIn } from '../../domain/project/files/plan-sections.js'
import { isFinished, labelOf, type PlanProblem, type ProjectPlan } from '../../domain/project/plan/index.js'
import { whyUnknown } from '../../domain/project/session/executors.js'
import { count } from '../../domain/text.js'

const MAX_WARNINGS = 25

export async function briefWarnings(root: string, plan: ProjectPlan): Promise<PlanProblem[]> {
  if (plan.errors.length > 0) return []
  const ctx = openCtx(root)
  const warnings: PlanProblem[] = []
  const warn = (message: string | undefined, line?: number) => message && warnings.push({ line, message })
  warn(whyNoCheck("The project's check", projectCheckIn((await ctx.readPlanText()) ?? '')))

  for (const session of plan.sessions.filter(({ status }) => status !== 'skipped')) {
    const { key, line } = session
    const name = labelOf(plan, key)
    const [used, ...others] = await ctx.briefsOf(key)
    if (used === undefined && !isFinished(session))
      warn(
        `${name} has no brief, so it would run with no instructions and no check. Write .ctx/sessions/${key}/brief.md.`,
        line,
      )
    if (used === undefined) continue
    if (others.length > 0)
      warn(
        `${name} has several briefs. ${used} is used, and not ${others.join(' or ')}. Remove or rename one.`,
        line,
      )
    const brief = (await ctx.readFile(used)) ?? ''
    warn(whyNoCheck(`The check of ${name}`, checkCommandOf(brief)), line)
    const executor = isFinished(session) ? undefined : executorOf(brief)
    warn(executor && whyUnknown(key, executor), line)
  }
  const more = warnings.length - MAX_WARNINGS
  return more > 0
    ? [
        ...warnings.slice(0, MAX_WARNINGS),
        { message: `And ${count(more, 'more warning')} about briefs and checks.` },
      ]
    : warnings
}
