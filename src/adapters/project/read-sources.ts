/** Reads the files that a plan is made from. One that is not understood is refused by name. */
import { existsSync } from 'node:fs'
import { readFile, stat } from 'node:fs/promises'
import { basename, join } from 'node:path'
import { WaggleError } from '../../domain/errors.js'
import { combineLists } from '../../domain/project/sources/combine.js'
import { unusable, type PlanSources } from '../../domain/project/sources/model.js'
import { looksLikeTaskList, readTaskList, type TaskList } from '../../domain/project/sources/task-list.js'
import { forbidden, refusal } from '../../domain/run/ceiling.js'
import type { Ceiling } from '../ceiling.js'
import { inspectFolder } from '../research/folder.js'
import { reasonOf, tooLarge, UnusableSource } from '../research/sources/document.js'
import { formatOfName, readContent, sizeLimit } from '../research/sources/formats/index.js'
import { redactor, withoutSecretsIn, type Env } from '../secrets.js'

const FORMATS = 'Give text, Markdown, HTML, PDF, DOCX, PPTX, EPUB, XLSX, CSV or a task list.'

type Source = { path: string; notices: string[] } & ({ list: TaskList } | { name: string; text: string })

/** `tasks.json#loop,3` is a file, and what to take from it. A file's own name may hold a `#` too. */
function splitChoice(given: string): { path: string; chosen: string[] } {
  const at = given.lastIndexOf('#')
  if (at < 0 || existsSync(given) || !existsSync(given.slice(0, at))) return { path: given, chosen: [] }
  const chosen = given.slice(at + 1).split(',')
  return { path: given.slice(0, at), chosen: chosen.flatMap((each) => each.trim() || []) }
}

async function reportIn(folder: string): Promise<string> {
  const report = join(folder, 'output', 'report.md')
  if (existsSync(report)) return report
  throw new WaggleError(
    (await inspectFolder(folder)).kind === 'research'
      ? 'Its research has no report yet. Finish the research first.'
      : 'It is a folder that holds no research. Name each file that the plan should be made from.',
  )
}

async function readText(path: string) {
  const format = formatOfName(path) ?? 'text'
  const stats = await stat(path)
  if (!stats.isFile()) throw new WaggleError('It is not a regular file. Save it as one.')
  if (stats.size > sizeLimit(format)) throw tooLarge(sizeLimit(format))
  const content = await readContent(await readFile(path), format, { unit: 'line', verbatim: true })
  if (!/[\p{L}\p{N}]/u.test(content.text) && format !== 'json')
    throw new UnusableSource('empty', 'It holds no text.')
  return { ...content, isList: format === 'json' || looksLikeTaskList(content.text) }
}

async function readSource(given: string, admit: (path: string) => void): Promise<Source> {
  admit(given)
  const { path, chosen } = splitChoice(given)
  admit(path)
  const file = (await stat(path)).isDirectory() ? await reportIn(path) : path
  admit(file)
  const { text, isList, unread, guessedEncoding } = await readText(file)
  const name = basename(path)
  const notices = [
    unread && `${name} was not read whole. ${unread}`,
    guessedEncoding && `${name} was read as ${guessedEncoding}. If its letters look wrong, save it as UTF-8.`,
  ].flatMap((notice) => notice || [])
  if (isList) return { path: given, notices, list: readTaskList(text, name, chosen) }
  if (chosen.length > 0)
    throw new WaggleError('Only a task list has tags and ids. Leave out what follows the #.')
  return { path: file, notices, name, text }
}

function named(path: string, error: unknown): WaggleError {
  if (error instanceof WaggleError) return error.code === 'forbidden' ? error : unusable(path, error.message)
  return unusable(path, `${reasonOf(error)} ${error instanceof UnusableSource ? FORMATS : 'Check the path.'}`)
}

/** `paths` are absolute. */
export async function readSources(
  paths: string[],
  { env, ceiling }: { env: Env; ceiling?: Ceiling },
): Promise<PlanSources> {
  const mayRead = await ceiling?.fileRule()
  const read: Source[] = []
  for (const given of new Set(paths)) {
    const admit = (path: string) => {
      if (mayRead?.(path) === false) throw forbidden(refusal('from', given, 'a --root that holds it'))
    }
    read.push(await readSource(given, admit).catch((error: unknown) => Promise.reject(named(given, error))))
  }
  const { tasks, notices } = combineLists(read.flatMap((source) => ('list' in source ? source.list : [])))
  const sources = {
    paths: read.map(({ path }) => path),
    documents: read.flatMap((source) => ('text' in source ? { name: source.name, text: source.text } : [])),
    tasks,
    notices: [...read.flatMap((source) => source.notices), ...notices],
  }
  return withoutSecretsIn(sources, redactor(env))
}
