/** The remedies for a blocked session, and validation of the one that a model proposes. */
import { z } from 'zod'
import { whyNoCheck } from '../../checks/cannot-fail.js'
import { messageOf } from '../../errors.js'
import { executorOf, withExecutor } from '../files/brief-executor.js'
import { asCheck, renderBrief, checkCommandOf, withCheckCommand } from '../files/brief.js'
import { withSourcesOf } from '../sources/brief.js'
import { slugOf, splitKey } from '../files/folders.js'
import { asPhrase, asProse, setSection, titleKey } from '../markdown.js'
import { readPlan, setSessionStatus, splitSession } from '../plan/index.js'
import { SESSION_TYPES } from '../files/templates.js'

/** The input to the diagnosis of a blocked session. */
export const evidenceSchema = z.object({
  key: z.string(),
  planText: z.string(),
  brief: z.string(),
  report: z.string(),
  templates: z.record(z.enum(SESSION_TYPES), z.string()),
  /** The session's unmerged work, if it has any. */
  kept: z.object({ folder: z.string(), patch: z.string() }).optional(),
  /** Set if it is completed, and its check fails. `since` describes the session whose landing broke it. */
  failing: z.object({ since: z.string().optional() }).optional(),
})
export type Evidence = z.infer<typeof evidenceSchema>

const actionSchema = z.enum(['retry', 'amend', 'split', 'skip', 'retire'])
const nonEmptyText = z.string().trim().min(1).max(4000)
const command = z.string().trim().max(2000).nullish()
const amendmentSchema = z.object({ section: z.string().trim().min(1).max(80), text: nonEmptyText })

const partSchema = z.object({
  name: z.string().regex(/^[a-z0-9][a-z0-9-]{0,59}$/, 'must be short, in lower case, with hyphens'),
  type: z.enum(SESSION_TYPES).nullish(),
  objective: nonEmptyText,
  context_files: z.array(nonEmptyText).max(20).nullish(),
  success_criteria: z.array(nonEmptyText).max(20).nullish(),
  depends_on: z.array(nonEmptyText).max(20).nullish(),
  verify: command,
})

export const diagnosisSchema = z.object({
  diagnosis: nonEmptyText,
  action: actionSchema,
  amendments: z.array(amendmentSchema).max(8).nullish(),
  verify: command,
  parts: z.array(partSchema).max(6).nullish(),
})
type Diagnosis = z.infer<typeof diagnosisSchema>

/** The change that the user is shown, and that is applied if they approve. */
export const remedySchema = z.object({
  diagnosis: z.string(),
  action: actionSchema,
  amendments: z.array(amendmentSchema).default([]),
  /** Set only if the check changes. */
  verify: z.string().optional(),
  parts: z
    .array(z.object({ name: z.string(), dependsOn: z.array(z.string()), brief: z.string() }))
    .default([]),
})
export type Remedy = z.infer<typeof remedySchema>

export const partKey = (key: string, { name }: { name: string }): string =>
  `phase-${splitKey(key).phase}/${name}`

export function amendBrief(
  brief: string,
  { action, amendments, verify = checkCommandOf(brief) }: Remedy,
): string {
  if (action === 'retire')
    return setSection(brief, 'Verify', 'Its check was retired, since later work made it obsolete.')
  const changed = amendments.reduce((text, { section, text: body }) => setSection(text, section, body), brief)
  const amended = withExecutor(changed, executorOf(brief))
  return checkCommandOf(amended) === verify ? amended : withCheckCommand(amended, verify)
}

export function applyRemedyToPlan(
  text: string,
  { key, kept, failing }: Evidence,
  { action, parts }: Remedy,
): string {
  if (failing && action !== 'retry') return text
  if (action === 'split') return splitSession(text, key, parts)
  return setSessionStatus(text, key, action === 'skip' ? 'skipped' : kept ? 'partial' : 'pending')
}

/** The errors that applying the remedy to this plan would cause. */
export function planErrorsAfter(text: string, evidence: Evidence, remedy: Remedy): string[] {
  const taken = new Set(readPlan(text).sessions.map(({ key }) => slugOf(key)))
  const duplicates = remedy.parts.filter((part) => taken.has(slugOf(partKey(evidence.key, part))))
  if (duplicates.length > 0)
    return duplicates.map(({ name }) => `The phase has a session ${name} already. Choose a new name.`)
  try {
    return readPlan(applyRemedyToPlan(text, evidence, remedy)).errors.map(({ message }) => message)
  } catch (error) {
    return [messageOf(error)]
  }
}

function partsOf(
  { diagnosis, parts }: Diagnosis,
  { key, kept, templates, brief: whole }: Evidence,
): Remedy['parts'] {
  return (parts ?? []).map((part, index) => {
    const dependsOn = (part.depends_on ?? []).map(asPhrase)
    const brief = renderBrief(templates[part.type ?? 'feature'], {
      name: part.name,
      phase: splitKey(key).phase,
      objective: part.objective,
      contextFiles: part.context_files ?? [],
      successCriteria: part.success_criteria ?? [],
      dependencies: dependsOn,
      verify: part.verify ?? undefined,
      sections: {
        Background: `This is one part of ${key}, which was blocked. ${diagnosis}`,
        'Earlier Work':
          index === 0
            ? kept && `Unmerged work from ${key} is kept in ${kept.folder}. Take from it what helps.`
            : undefined,
      },
    })
    return { name: part.name, dependsOn, brief: withSourcesOf(whole, withExecutor(brief, executorOf(whole))) }
  })
}

/** Drops fields that belong to another action, so that nothing is applied that the review did not show. */
export function remedyOf(proposed: Diagnosis, evidence: Evidence): Remedy {
  const { amendments } = proposed
  const action = evidence.failing && proposed.action === 'skip' ? 'retire' : proposed.action
  const verify = asCheck(proposed.verify)
  const remedy = { diagnosis: asProse(proposed.diagnosis), action, amendments: [], parts: [] }
  if (action === 'split') return { ...remedy, parts: partsOf(proposed, evidence) }
  if (action !== 'amend') return remedy
  return {
    ...remedy,
    amendments: (amendments ?? []).map(({ section, text }) => ({
      section: asPhrase(section.replace(/^#+/, '')),
      text: asProse(text),
    })),
    verify: verify === checkCommandOf(evidence.brief) ? undefined : verify,
  }
}

export function remedyProblems(remedy: Remedy, evidence: Evidence): string[] {
  const { action, amendments, parts, verify } = remedy
  if (!evidence.failing && action === 'retire')
    return ['Only the check of a completed session can be retired.']
  if (evidence.failing && (action === 'split' || (action === 'amend' && verify === undefined)))
    return ['The session is completed. Choose "amend" with a new "verify", "retire" or "retry".']
  const weak = evidence.failing && whyNoCheck('The "verify"', verify)
  if (weak) return [weak]
  if (amendments.some(({ section }) => ['verify', ''].includes(titleKey(section))))
    return ['Each amendment names a section other than Verify. Give a new check in "verify".']
  if (amendments.some(({ section }) => titleKey(section) === 'executor'))
    return ['Only the user chooses the executor. Amend another section, or choose "retry".']
  if (action === 'amend' && amendBrief(evidence.brief, remedy) === evidence.brief)
    return ['This amends nothing. Give "amendments" or a new "verify", or choose "retry".']
  if (action !== 'split') return []
  if (parts.length < 2) return ['A split needs at least two "parts".']
  if (
    checkCommandOf(evidence.brief) !== undefined &&
    parts.some(({ brief }) => checkCommandOf(brief) === undefined)
  )
    return ['The session had a check, so each part needs a "verify" command.']
  return planErrorsAfter(evidence.planText, evidence, remedy)
}
