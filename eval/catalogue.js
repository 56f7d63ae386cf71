// Reads the tasks. The number in a folder's name puts the easy ones first.
import { existsSync, readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { LANGUAGES } from './languages.js'

export const TASKS_FOLDER = join(import.meta.dirname, 'tasks')

const read = (...path) => readFileSync(join(...path), 'utf8')
const namesIn = (folder) =>
  readdirSync(folder)
    .filter((name) => !name.startsWith('.'))
    .sort()
const filesIn = (folder) => Object.fromEntries(namesIn(folder).map((name) => [name, read(folder, name)]))

function readTask(name) {
  const folder = join(TASKS_FOLDER, name)
  const has = (file) => existsSync(join(folder, file))
  const language = Object.keys(LANGUAGES).find((each) => has(LANGUAGES[each].hiddenFile))
  const { commonFiles, testFile, hiddenFile, command } = LANGUAGES[language]
  const start = { ...commonFiles, ...filesIn(join(folder, 'start')) }
  const checkOf = (files) => ({ files, command: command(Object.keys(files)) })
  const isProject = has('goal.md')
  return {
    name: name.replace(/^\d+-/, ''),
    kind: isProject ? 'project' : 'task',
    language,
    text: read(folder, isProject ? 'goal.md' : 'task.md').trim(),
    start,
    solution: filesIn(join(folder, 'solution')),
    visible: checkOf(Object.fromEntries(Object.entries(start).filter(([file]) => testFile.test(file)))),
    hidden: checkOf({ [hiddenFile]: read(folder, hiddenFile) }),
  }
}

export const TASKS = namesIn(TASKS_FOLDER).map(readTask)
