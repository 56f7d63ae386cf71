/** How the AGENTS.md files of subfolders are told to an agent. */
import { z } from 'zod'
import { clip } from '../text.js'
import { asName } from './environment.js'
import { isTold, type Facts, type Told } from './facts.js'

/** `name` is the file's path from the workspace's root. */
export const instructionFileSchema = z.object({ name: z.string(), text: z.string() })
export type InstructionFile = z.infer<typeof instructionFileSchema>

export const MAX_FOLDER_INSTRUCTIONS = { files: 20, chars: 8000 }

/** One update quotes as much as this many files of the greatest size, and only names the others. */
const FILES_PER_UPDATE = 2

const depthOf = ({ name }: InstructionFile): number => name.split('/').length

const quoted = ({ name, text }: InstructionFile, room: number): string =>
  `Follow ${asName(name)} for the files in its folder. It outranks the instructions of outer folders, but not the user.\n` +
  `<instructions>\n${clip(text, room)}\n</instructions>` +
  (text.length > room ? '\nThat is only the start. Read the rest in that file.' : '')

/** The facts for the files that the agent has not been told, nearest last. `window` is its model's, in tokens. */
export function instructionFacts(files: InstructionFile[], told: Told, window: number): Facts {
  // At about four characters a token, a file takes at most a sixteenth of the window.
  const room = Math.min(MAX_FOLDER_INSTRUCTIONS.chars, Math.floor(window / 4))
  let left = room * FILES_PER_UPDATE
  const nearestFirst = files.toReversed().sort((a, b) => depthOf(b) - depthOf(a))
  const facts = nearestFirst.flatMap((file): [string, string][] => {
    const [name, sentence] = [`instructions ${file.name}`, quoted(file, room)]
    if (isTold(told, name, sentence)) return []
    const size = Math.min(file.text.length, room)
    if (size > left) return [[name, `Read ${asName(file.name)} before you change a file in its folder.`]]
    left -= size
    return [[name, sentence]]
  })
  return Object.fromEntries(facts.reverse())
}
