/** File names are arbitrary bytes. A `BytePath` is a relative path with one character for each byte (Latin-1). */
import type { Stats } from 'node:fs'
import { lstat, readdir } from 'node:fs/promises'
import { unlessMissing } from '../fs/atomic.js'

export type BytePath = string

export const toBytePath = (text: string): BytePath => Buffer.from(text).toString('latin1')
export const fromBytePath = (name: BytePath): string => Buffer.from(name, 'latin1').toString()

/** A string where that can hold the name, since a scan of many files would spend a third of its time on buffers. */
export const pathIn = (folder: string, name: BytePath): string | Buffer =>
  /[\x80-\xff]/.test(name)
    ? Buffer.concat([Buffer.from(`${folder}/`), Buffer.from(name, 'latin1')])
    : `${folder}/${name}`

export const statIn = (folder: string, name: BytePath): Promise<Stats | undefined> =>
  unlessMissing(lstat(pathIn(folder, name)))

/** Outermost first. */
export function parentsOf(name: BytePath): BytePath[] {
  const parts = name.split('/')
  return parts.slice(1).map((_, depth) => parts.slice(0, depth + 1).join('/'))
}

/** The file or link, if any, that is where one of the path's parent folders should be. */
export async function obstacleTo(folder: string, name: BytePath): Promise<BytePath | undefined> {
  for (const parent of parentsOf(name)) {
    const stats = await statIn(folder, parent)
    if (!stats) return undefined
    if (!stats.isDirectory()) return parent
  }
  return undefined
}

const swapCase = (name: BytePath): BytePath =>
  name.replace(/[a-z]/gi, (letter) =>
    letter === letter.toLowerCase() ? letter.toUpperCase() : letter.toLowerCase(),
  )

/** The path as the disk spells it. It differs only for a file that exists, on a disk that ignores letter case. */
export async function spellingOf(folder: string, name: BytePath): Promise<BytePath> {
  if (swapCase(name) === name || !(await statIn(folder, swapCase(name)))) return name
  let spelled = ''
  for (const part of name.split('/')) {
    const entries = (await unlessMissing(readdir(pathIn(folder, spelled), 'latin1'))) ?? []
    const found = entries.includes(part)
      ? part
      : entries.find((entry) => entry.toLowerCase() === part.toLowerCase())
    spelled += (spelled && '/') + (found ?? part)
  }
  return spelled
}

export const splitRecords = (output: string): string[] => output.split('\0').slice(0, -1)
export const joinRecords = (records: string[]): string => records.map((record) => `${record}\0`).join('')
