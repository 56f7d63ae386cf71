import { REPORT_RESERVE } from '../../domain/run/budget.js'
import type { Outcome } from '../../domain/run/memo.js'
import { count, paragraphs, shellWord } from '../../domain/text.js'
import { failure, refusal } from '../run/lifecycle.js'
import { awaitBudget } from './budget.js'
import { writeReport } from './report.js'
import type { ResearchRun } from './research-run.js'

const takeUp = ({ at }: ResearchRun, rest = ''): string =>
  `\`waggle research --continue ${shellWord(at.dir)}${rest}\``

/** Publishes what has been found, and waits for a cap under which the research can go on. */
export async function reportSoFar(study: ResearchRun): Promise<void> {
  const { run, state, at } = study
  if (study.input.planOnly) return awaitBudget(study, 'The plan is not written.', REPORT_RESERVE)
  const { coverage } = await run.anywhere('gather the findings so far').aggregateSoFar(at)
  const { markdown, html, summary } = await writeReport(run, { dir: at.dir, pass: state.standing.pass })
  state.ending = { report: { markdown, html }, response: summary }
  study.update({ coverage })
  run.notice(
    `The budget stopped the research at ${coverage}% coverage, and a report was written from what it had found.`,
  )
  await awaitBudget(
    study,
    'The research is unfinished, and the report holds what was found so far.',
    REPORT_RESERVE,
  )
}

export async function reportOn(study: ResearchRun): Promise<void> {
  const { run, state } = study
  study.update(await run.onHost('gather the findings').aggregate(study.at))
  const { summary, wasCut, ...report } = await study.continuingAsNew(() =>
    writeReport(run, { dir: study.at.dir, pass: state.standing.pass }),
  )
  if (wasCut) {
    state.ending = { report, response: summary }
    study.update({})
    return awaitBudget(study, 'The report quotes findings where its text is not yet written.')
  }
  const { standing, findings, breakdown, reason, briefAsks } = await run
    .onHost('close the session')
    .closePass({ ...study.at, hadCorpus: state.material?.corpus !== undefined })

  const broken = breakdown && `Every search or task failed: ${breakdown}`
  const response =
    standing.phase === 'failed'
      ? `Nothing was found, and coverage is 0%. ${broken ?? ''} Mend that, then try again with ${takeUp(study)}.`
      : paragraphs(
          findings === 0 && 'Nothing was found: no source answers any of the questions, and coverage is 0%.',
          summary,
        )
  if (standing.phase === 'complete' && standing.coverage < standing.target)
    run.notice(`${reason} ${broken ?? ''}`.trim())
  state.ending = { report, response }
  state.wantsMore = briefAsks
  study.update(standing)
}

export function conclusion(study: ResearchRun): Outcome {
  const { ending } = study.state
  if (!ending)
    throw refusal(
      `The research in ${study.at.dir} is finished. Say what to add: ${takeUp(study, ' "more context"')}.`,
    )
  if (study.phase === 'failed') throw failure(ending.response)
  return { status: 'complete', response: ending.response }
}

export function rejection(study: ResearchRun): Outcome {
  const message = `The scope was rejected, and nothing was researched. To review it again: ${takeUp(study)}.`
  return { status: 'interrupted', response: '', interrupted: { reason: 'rejected', message } }
}

/** Context that waits goes in the folder, for the run that carries the plan out. */
export async function stopAtPlan(study: ResearchRun): Promise<Outcome> {
  const { run, state } = study
  while (state.queue.length > 0) {
    const contexts = state.queue.splice(0)
    study.update(await run.onHost('keep the context').leaveContext({ ...study.at, contexts }))
  }
  const { tasks } = state.standing
  const response = paragraphs(
    `Planned ${count(tasks.length, 'task')} in ${study.at.dir}/state/plan.json.`,
    tasks.map(({ id, description }) => `- ${id}: ${description}`).join('\n'),
    `Carry the plan out with ${takeUp(study)}.`,
  )
  return { status: 'complete', response }
}
