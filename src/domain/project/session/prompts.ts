import { noteFromUser } from '../../agent/prompts.js'
import { excerpt, paragraphs } from '../../text.js'
import type { SessionFailure } from './endings.js'

const MAX_DOCUMENT_CHARS = 16_000
const MAX_GROUP_CHARS = 48_000
const MIN_EXCERPT_CHARS = 400

export interface NamedText {
  name: string
  text: string
}

export interface Briefing {
  key: string
  goal: string
  brief: string
  check?: string
  project?: string
  files: NamedText[]
  /** The reports of the sessions that it depends on. */
  reports: NamedText[]
  lastReport?: string
  /** Whether its folder holds work from an earlier try. */
  resumed: boolean
}

const tagged = (tag: string, text: string): string =>
  `<${tag}>\n${excerpt(text.trim(), MAX_DOCUMENT_CHARS)}\n</${tag}>`

/** The documents share one allowance, so that no number of them fills the model's window. */
function group(heading: string, tag: string, documents: NamedText[]): string | false {
  const shown = documents.slice(0, MAX_GROUP_CHARS / MIN_EXCERPT_CHARS)
  const each = 2 * Math.floor(Math.min(MAX_DOCUMENT_CHARS, MAX_GROUP_CHARS / shown.length) / 2)
  return (
    shown.length > 0 &&
    paragraphs(
      heading,
      ...shown.map(
        ({ name, text }) => `<${tag} name=${JSON.stringify(name)}>\n${excerpt(text.trim(), each)}\n</${tag}>`,
      ),
      documents.length > shown.length && `${documents.length - shown.length} more are left out.`,
    )
  )
}

export const sessionPrompt = (briefing: Briefing): string =>
  paragraphs(
    `# Your session: ${briefing.key}`,
    `You do one session of a plan whose goal is: ${briefing.goal}`,
    'The workspace is your own copy of the project, with the work of the sessions that yours depends on. ' +
      'Other sessions work at the same time in theirs, so change only what your brief needs. ' +
      'Your changes are merged for you: do not commit, and leave .ctx alone.',
    `<brief>\n${briefing.brief.trim()}\n</brief>`,
    briefing.check === undefined
      ? 'This session has no check, so test your work yourself.'
      : `When you finish, this check is run in the workspace. Your work is merged only if it exits with 0.\n<check>\n${briefing.check}\n</check>`,
    briefing.project && paragraphs('# The project', tagged('project', briefing.project)),
    group('# Context files', 'file', briefing.files),
    group('# Reports of the sessions that yours depends on', 'report', briefing.reports),
    briefing.lastReport && paragraphs('# The report of your last try', tagged('report', briefing.lastReport)),
    briefing.resumed &&
      'The workspace still holds the work of your last try. Look at it, and go on from there.',
    '# Your last reply',
    'It becomes the report that later sessions read. Give it these headings: ' +
      '## What Was Done, ## Decisions Made, ## Discovered, ## Blockers, ## Next Steps.',
  )

const SETBACKS: Record<SessionFailure['kind'], string> = {
  check: 'The check failed, so the session is not finished. Fix the cause, not the check. Its output:',
  'merged-check':
    'Your check passed, but fails now that the latest changes of others are merged into your workspace. ' +
    'Make both work together. Its output:',
  conflict:
    'The latest changes of others are now merged into your workspace, and conflict with yours. ' +
    'Keep the intent of both sides, and remove the conflict markers. ' +
    'Where a file has a .waggle-conflict note beside it, follow that note. The files:',
}

/** `key` is given with the first request of a conversation. */
export const sessionRequest = (
  key: string | undefined,
  setback: SessionFailure | undefined,
  notes: string[],
): string =>
  paragraphs(
    key && `Carry out the brief of ${key}.`,
    setback && `${SETBACKS[setback.kind]}\n${setback.detail}`,
    ...notes.map(noteFromUser),
  )
