/**
 * The forms in which a step asks for a session's check. A small model's own commands tend to compare nothing, or to
 * test another session's work. So where it can, it gives only an example, and code writes the command.
 */
import { z } from 'zod'
import { boundedText } from '../../../run/proposals.js'
import { oneLine, shellWord } from '../../../text.js'
import type { OutlineSession } from './outline.js'

export interface CheckForm<Answer = unknown> {
  request: string
  schema: z.ZodType<Answer>
  read(answer: Answer): { command: string } | { problem: string }
}

const form = <Answer>(given: CheckForm<Answer>): CheckForm => given

const JAVASCRIPT = /^[\w@./-]+\.[cm]?js$/
const PYTHON = /^(\w+\/)*\w+\.py$/
const CALL = /^([A-Za-z_]\w*)\(.*\)$/
const LITERAL = /^(-?(0|[1-9]\d*)(\.\d+)?|true|false|null|True|False|None|\[.*\]|\{.*\}|'[^']*'|"[^"]*")$/
const IN_PYTHON: Record<string, string> = { true: 'True', false: 'False', null: 'None' }

/** Models give a string result with or without its quotes. */
const literalOf = (result: string): string => (LITERAL.test(result) ? result : JSON.stringify(result))

function callCheck(file: string, name: string, call: string, result: string): string {
  const [program, ...lines] = PYTHON.test(file)
    ? [
        'python3 -',
        `from ${file.slice(0, -'.py'.length).replaceAll('/', '.')} import ${name}`,
        `result = ${call}`,
        `assert result == ${IN_PYTHON[result] ?? result}, result`,
      ]
    : [
        'node --input-type=module',
        "import assert from 'node:assert'",
        `import { ${name} } from './${file}'`,
        `assert.deepEqual(await ${call}, ${result})`,
      ]
  return [`${program} <<'EOF'`, ...lines, 'EOF'].join('\n')
}

/** The function is chosen from those that the objective names, or a small model tests one that exists already. */
function functionForm(files: string[], objective: string) {
  const named = [...new Set(objective.match(/\b[A-Za-z_]\w*(?=\()/g))]
  const example = {
    file: PYTHON.test(files[0] ?? '') ? 'words.py' : 'words.js',
    function: 'plural',
    call: "plural('cat')",
    result: 'cats',
  }
  return form({
    request: `Give one example that tests the function that this session adds or changes: its file, its name, a call of it with simple sample arguments, and the exact value that this call returns once the session is done.
Reply as in this example from another project: ${JSON.stringify(example)}`,
    schema: z.object({
      file: z.enum(files),
      function: named.length > 0 ? z.string().meta({ enum: named }) : boundedText(60),
      call: boundedText(160),
      result: boundedText(160),
    }),
    read({ file, function: name, result, ...answer }) {
      const call = answer.call.trim().replace(/;$/, '')
      return CALL.exec(call)?.[1] === name
        ? { command: callCheck(file, name, call, literalOf(result)) }
        : { problem: `"call" must be one call of the function by its name, as in ${example.call}.` }
    },
  })
}

const textForm = (files: string[]) =>
  form({
    request: `Name a file of this session, and one to three words that it lacks now and must contain once the session is done.
Reply as {"file": "...", "words": "..."}`,
    schema: z.object({ file: z.enum(files), words: boundedText(60) }),
    read: ({ file, words }) =>
      oneLine(words) === ''
        ? { problem: '"words" must not be empty.' }
        : { command: `grep -qiF -- ${shellWord(oneLine(words))} ${shellWord(file)}` },
  })

export const commandForm = (request: string): CheckForm =>
  form({
    request: `${request}\nReply as {"command": "..."}`,
    schema: z.object({ command: boundedText(400) }),
    read: ({ command }) => ({ command }),
  })

/** The form of that kind, if the session has a file that suits it. Otherwise the model writes the command. */
export function checkForm({
  checkKind: kind,
  context_files: files = [],
  objective,
}: OutlineSession): CheckForm {
  const modules = files.filter((path) => JAVASCRIPT.test(path) || PYTHON.test(path))
  if (kind === 'function' && modules.length > 0) return functionForm(modules, objective)
  if (kind === 'text' && files.length > 0) return textForm(files)
  return commandForm(
    `Give one shell command that checks this session. It runs in the workspace's root. It must fail now, and exit with 0 once the session is done. Printing a result checks nothing, so compare it, as in this example from another project: test "$(sh double.sh 2)" = 4`,
  )
}
