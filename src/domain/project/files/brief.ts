/** A session's brief.md: what to do, what to read first, and the check that decides whether it is done. */
import { plainText } from '../../text.js'
import {
  asPhrase,
  asProse,
  bullets,
  fenced,
  findSection,
  joinLines,
  linesOf,
  outlineOf,
  sectionText,
  setSection,
  titleKey,
  WHOLE_FILE,
} from '../markdown.js'

interface BriefContent {
  name: string
  phase?: string
  created?: string
  objective: string
  contextFiles: string[]
  successCriteria: string[]
  dependencies: string[]
  verify?: string
  /** Text for the template's other sections, by heading. Headings that the template lacks are added. */
  sections?: Record<string, string | string[] | undefined>
}

const PLACEHOLDER = /(?<!\$)\{\{?([^{}\n]+)\}\}?/g
const NO_COMMAND =
  /^(#.*|\{\{[^{}]*\}\}|\{\p{L}[^{}]*\}|<\p{L}[^<>]*>|\[\p{L}[^[\]]*\]|(todo|tbd)(:.*)?|\(?none\)?\.?|n\/a|\.{3}|…|-?)$/iu

/** The first fenced block under `## Verify`. Undefined if it is empty, or has only comments or a placeholder. */
export function checkCommandOf(brief: string): string | undefined {
  const lines = linesOf(plainText(brief), WHOLE_FILE)
  const section = findSection(lines, 'Verify')
  const body = section ? lines.slice(section.from, section.until) : []
  const open = body.findIndex(({ kind }) => kind === 'open')
  if (open < 0) return undefined
  const close = body.findIndex(({ kind }) => kind === 'close')
  const indent = new RegExp(`^\\s{0,${body[open]?.text.search(/\S/) ?? 0}}`)
  const code = body.slice(open + 1, close < 0 ? undefined : close).map(({ text }) => text.replace(indent, ''))
  const commands = withoutPrompts(withPlainSpaces(code.join('\n')).trim())
  return commands.split('\n').every((line) => NO_COMMAND.test(line.trim())) ? undefined : commands
}

/** A command that was copied from a web page may hold no-break spaces, at which a shell does not split. */
const withPlainSpaces = (code: string): string =>
  code.replace(/('[^']*'|"[^"]*")|\u00A0/g, (_, quoted?: string) => quoted ?? ' ')

/** Keeps only the commands of a block that was pasted from a terminal with its `$` prompts and output. */
function withoutPrompts(code: string): string {
  if (!code.startsWith('$ ')) return code
  return Array.from(code.matchAll(/^\$ ((?:.*\\\n)*.*)/gm), ([, command]) => command).join('\n')
}

export const withCheckCommand = (brief: string, command?: string): string =>
  setSection(
    brief,
    'Verify',
    command?.trim() ? fenced(command, 'sh') : 'No check yet, so this session will be reported as unverified.',
  )

/** A model's text as it would be read back from a brief. */
export const asCheck = (text?: string | null): string | undefined =>
  checkCommandOf(withCheckCommand('', text ?? ''))

/**
 * The paths listed under Context Files. They are untrusted: the caller must check that they stay in the
 * workspace.
 */
export function contextFilesOf(brief: string): string[] {
  const paths = linesOf(sectionText(brief, 'Context Files') ?? '').flatMap(({ text, kind }) => {
    if (kind !== 'text' && kind !== 'code') return []
    const item = text.trim().replace(/^(?:(?:[-*+]|\d+[.)])\s+(?:\[[ xX]\]\s+)?|\|\s*)/, '')
    const markup = [...item.matchAll(/\[[^[\]]*\]\(<?([^()<>]+)>?\)|`([^`]+)`/g)]
    const quoted = markup.map(([, link, code]) => link ?? code ?? '')
    const bare = item.replaceAll('**', '').split(/\s\p{Pd}+\s|:\s|\s[(#|]/u)[0] ?? ''
    if (markup[0]?.index === 0) return quoted.filter((path, index) => index === 0 || looksLikePath(path))
    if (quoted.some(looksLikePath)) return quoted.filter(looksLikePath)
    return bare.split(',').filter((path) => looksLikePath(path.trim()) && !/\s/.test(path.trim()))
  })
  return [...new Set(paths.map((path) => path.trim()))].filter((path) => !/^\{.*\}$|:\/\//.test(path))
}

const looksLikePath = (text: string): boolean =>
  /\/|\.\w+$|^[A-Z]\w+file$/.test(text) && text.toLowerCase() !== 'n/a'

const bulletsOrNone = (items: string[]): string => bullets(items) || 'None.'

/** The heading and body of each section that `content` fills. */
function sectionBodies(content: BriefContent): [string, string][] {
  const standard: [string, string][] = [
    ['Objective', asProse(content.objective)],
    ['Context Files', bulletsOrNone(content.contextFiles.map((path) => `\`${path}\``))],
    ['Success Criteria', bulletsOrNone(content.successCriteria.map((criterion) => `[ ] ${criterion}`))],
    ['Dependencies', bulletsOrNone(content.dependencies)],
  ]
  const taken = new Set(['', 'verify', ...standard.map(([title]) => titleKey(title))])
  const others = Object.entries(content.sections ?? {}).map(([title, text = '']): [string, string] => [
    asPhrase(title),
    Array.isArray(text) ? bullets(text) : asProse(text),
  ])
  return [...standard, ...others.filter(([title, body]) => body && !taken.has(titleKey(title)))]
}

function placeholderValues({ name, phase, created, objective, dependencies, sections = {} }: BriefContent) {
  const values = new Map(Object.entries(sections).map(([title, text]) => [titleKey(title), text]))
  const define = (value: string | string[] | undefined, ...keys: string[]) => {
    for (const key of keys) values.set(key, value)
  }
  define(name, 'name', 'title', 'session', 'sessionname', 'featurename', 'bugname', 'topic')
  define(phase, 'phase', 'phasename')
  define(created, 'date', 'created')
  define(objective, 'objective', 'description')
  define(dependencies.length > 0 ? dependencies : 'none', 'dependencies', 'dependson')
  return values
}

/** Skips code blocks, so that a model's text never becomes part of a command. */
function fillPlaceholders(template: string, content: BriefContent): string {
  const values = placeholderValues(content)
  const lines = linesOf(template).map((line) => {
    if (line.kind !== 'text' && line.kind !== 'heading') return line
    const isTitle = /^#\s/.test(line.text)
    const text = line.text.replace(PLACEHOLDER, (placeholder, label: string) => {
      const value = values.get(titleKey(label)) ?? (isTitle ? content.name : undefined)
      return value === undefined ? placeholder : asPhrase([value].flat().join(', '))
    })
    return !isTitle && titleKey(text) === 'verify' ? line : { ...line, text }
  })
  return joinLines(lines)
}

const isHint = (line: string): boolean => /\{/.test(line) && !/\p{L}{2}/u.test(line.replace(PLACEHOLDER, ''))

/** Puts `body` above the template's own text for the section, and drops the template's `{hints}`. */
function fillSection(brief: string, title: string, body: string): string {
  const templateLines = linesOf(sectionText(brief, title) ?? '').filter(
    ({ text, kind }) => kind !== 'text' || !(isHint(text) || /^[-*](\s*\[ \])?$/.test(text.trim())),
  )
  const kept = joinLines(templateLines).trim()
  return setSection(brief, title, kept && kept !== asPhrase(body) ? `${body}\n\n${kept}` : body)
}

/** A section that has only hints, and that nothing will fill, says so. */
function withoutHints(brief: string, bodies: [string, string][]): string {
  const filled = new Set(bodies.map(([title]) => titleKey(title)))
  const lines = linesOf(brief, WHOLE_FILE)
  let [result, kept] = ['', 0]
  for (const [index, { title, level, heading, from, until }] of outlineOf(lines).entries()) {
    if (heading < kept || (index === 0 && level === 1) || filled.has(titleKey(title))) continue
    if (!joinLines(lines.slice(from, until)).trim().split('\n').every(isHint)) continue
    result += `${joinLines(lines.slice(kept, from)).trimEnd()}\n\nNot specified.\n${until < lines.length ? '\n' : ''}`
    kept = until
  }
  return result + joinLines(lines.slice(kept))
}

export function renderBrief(template: string, content: BriefContent): string {
  const bodies = sectionBodies(content)
  let brief = withoutHints(fillPlaceholders(plainText(template), content), bodies)
  for (const [title, body] of bodies) brief = fillSection(brief, title, body)
  return withCheckCommand(brief, content.verify?.trim() ? content.verify : checkCommandOf(template))
}
