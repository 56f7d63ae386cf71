/** A file's name is any bytes. Here a `Name` is a relative path with one character for each byte. */
import type { Stats } from 'node:fs'
import { lstat } from 'node:fs/promises'
import { unlessMissing } from '../fs/atomic.js'

export type Name = string

export const nameOf = (text: string): Name => Buffer.from(text).toString('latin1')
export const textOf = (name: Name): string => Buffer.from(name, 'latin1').toString()

export const pathIn = (folder: string, name: Name): Buffer =>
  Buffer.concat([Buffer.from(`${folder}/`), Buffer.from(name, 'latin1')])

export const statIn = (folder: string, name: Name): Promise<Stats | undefined> =>
  unlessMissing(lstat(pathIn(folder, name)))

export const isWithin = (path: string, folder: string): boolean =>
  path === folder || path.startsWith(`${folder}/`)

/** Outermost first. */
export function parentsOf(name: Name): Name[] {
  const parts = name.split('/')
  return parts.slice(1).map((_, depth) => parts.slice(0, depth + 1).join('/'))
}

/** The file or link that stands where one of the name's folders should be. */
export async function obstacleTo(folder: string, name: Name): Promise<Name | undefined> {
  for (const parent of parentsOf(name)) {
    const stats = await statIn(folder, parent)
    if (!stats) return undefined
    if (!stats.isDirectory()) return parent
  }
  return undefined
}

export const splitRecords = (output: string): string[] => output.split('\0').slice(0, -1)
export const joinRecords = (records: string[]): string => records.map((record) => `${record}\0`).join('')
