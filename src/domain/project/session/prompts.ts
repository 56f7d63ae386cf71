import { noteFromUser } from '../../agent/prompts.js'
import { excerpt, paragraphs } from '../../text.js'
import { nameOfCheck } from './checks.js'
import type { SessionFailure } from './outcome.js'

const MAX_DOCUMENT_CHARS = 16_000
const MAX_GROUP_CHARS = 48_000
const MIN_EXCERPT_CHARS = 400

export interface NamedText {
  name: string
  text: string
}

export interface SessionContext {
  key: string
  goal: string
  brief: string
  check?: string
  projectCheck?: string
  /** The Notes of the plan. */
  notes?: string
  project?: string
  files: NamedText[]
  /** The reports of the sessions that it depends on. */
  reports: NamedText[]
  lastReport?: string
  /** Whether its folder has work from an earlier attempt. */
  resumed: boolean
}

const tagged = (tag: string, text: string): string =>
  `<${tag}>\n${excerpt(text.trim(), MAX_DOCUMENT_CHARS)}\n</${tag}>`

/** The documents share one size limit, so that they cannot fill the model's context however many there are. */
function documentGroup(heading: string, tag: string, documents: NamedText[]): string | false {
  const shown = documents.slice(0, MAX_GROUP_CHARS / MIN_EXCERPT_CHARS)
  const charsEach = 2 * Math.floor(Math.min(MAX_DOCUMENT_CHARS, MAX_GROUP_CHARS / shown.length) / 2)
  return (
    shown.length > 0 &&
    paragraphs(
      heading,
      ...shown.map(
        ({ name, text }) =>
          `<${tag} name=${JSON.stringify(name)}>\n${excerpt(text.trim(), charsEach)}\n</${tag}>`,
      ),
      documents.length > shown.length && `${documents.length - shown.length} more are left out.`,
    )
  )
}

export const sessionPrompt = (context: SessionContext): string =>
  paragraphs(
    `# Your session: ${context.key}`,
    `You do one session of a plan whose goal is: ${context.goal}`,
    context.notes && `The plan's notes:\n${context.notes}`,
    'The workspace is your own copy of the project, with the work of the sessions that yours depends on. ' +
      'Other sessions work at the same time in theirs, so change only what your brief needs. ' +
      '`git status` and `git diff` show your change. It is merged for you: do not commit, and leave .ctx alone. ' +
      'What git ignores is not merged, so declare any package that you install, and never edit one in place.',
    `<brief>\n${context.brief.trim()}\n</brief>`,
    context.check === undefined
      ? 'This session has no check, so test your work yourself.'
      : `When you finish, this check is run in the workspace. Your work is merged only if it exits with 0.\n<check>\n${context.check}\n</check>`,
    context.projectCheck &&
      `The project's own check must pass with your work too.\n<check>\n${context.projectCheck}\n</check>`,
    context.project && paragraphs('# The project', tagged('project', context.project)),
    documentGroup('# Context files', 'file', context.files),
    documentGroup('# Reports of the sessions that yours depends on', 'report', context.reports),
    context.lastReport && paragraphs('# The report of your last try', tagged('report', context.lastReport)),
    context.resumed &&
      'The workspace still holds the work of your last try. Look at it, and go on from there.',
    '# Your last reply',
    'It becomes the report that later sessions read. Give it these headings: ' +
      '## What Was Done, ## Decisions Made, ## Discovered, ## Blockers, ## Next Steps.',
  )

const FAILURE_PROMPTS: Record<SessionFailure['kind'], string> = {
  check: 'The check failed, so the session is not finished. Fix the cause, not the check. Its output:',
  'merged-check':
    'The check fails. The latest changes of others are merged into your workspace, so the cause may be in ' +
    'your work or in how it meets theirs. Fix the cause, not the check. Its output:',
  'other-check':
    'This fails with your work, so your work is not merged yet. Fix the cause, not the check. Its output:',
  'broke-check':
    'Your work was merged, and this has failed since. Your workspace now has the work of all sessions. ' +
    'Make it pass again, and keep what your brief asks for. Do not weaken a test. ' +
    'If your brief rules that out, change nothing, and say why: the user then decides. Its output:',
  conflict:
    'The latest changes of others are now merged into your workspace, and conflict with yours. ' +
    'Keep the intent of both sides, and remove the conflict markers. ' +
    'Where a file has a .waggle-conflict note beside it, follow that note. The files:',
}

/** The user message that starts or continues a session. Pass `key` only for the first one. */
export const sessionRequest = (
  key: string | undefined,
  failure: SessionFailure | undefined,
  notes: string[],
): string =>
  paragraphs(
    key && `Carry out the brief of ${key}.`,
    failure?.of && `About ${nameOfCheck(failure.of)}:\n<check>\n${failure.command ?? ''}\n</check>`,
    failure && `${FAILURE_PROMPTS[failure.kind]}\n${failure.detail}`,
    ...notes.map(noteFromUser),
  )
