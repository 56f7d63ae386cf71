/** What a host of a shared queue says of itself, when a run looks for one. Nothing is changed. */
import { constants, existsSync } from 'node:fs'
import { access, stat } from 'node:fs/promises'
import { hostname } from 'node:os'
import { dirname, isAbsolute } from 'node:path'
import { hashOf } from '../../adapters/hash.js'
import { inspectFolder } from '../../adapters/research/folder.js'
import { commands } from '../../domain/commands.js'
import { messageOf, WaggleError } from '../../domain/errors.js'
import type { Offer, Wants } from '../../domain/run/hosts.js'
import type { Membership, Step } from '../step/context.js'

const nearestExisting = (path: string): string => (existsSync(path) ? path : nearestExisting(dirname(path)))

function membershipOf({ membership }: Step): Membership {
  if (!membership)
    throw new WaggleError('This worker serves no shared queue. Start one that does.', {
      code: 'setup',
      next: commands.worker('QUEUE'),
    })
  return membership
}

async function judgeFolder({ folder, makes, runId }: Wants): Promise<Pick<Offer, 'problem' | 'folderId'>> {
  if (folder === undefined) return {}
  if (!isAbsolute(folder))
    return { problem: `The workspace ${folder} is a relative path. Give an absolute one.` }
  if (makes) {
    await access(nearestExisting(folder), constants.W_OK)
    const content = await inspectFolder(folder)
    if (content.kind === 'empty') return {}
    if (makes === 'again' && (content.kind !== 'research' || content.sessionId !== runId))
      return { problem: `${folder} holds other work.` }
  }
  const stats = existsSync(folder) ? await stat(folder) : undefined
  return stats?.isDirectory()
    ? { folderId: hashOf(`${hostname()} ${stats.dev} ${stats.ino}`, 12) }
    : { problem: `The workspace ${folder} is not a folder.` }
}

export async function offerHost(wants: Wants, step: Step): Promise<Offer> {
  const { host, store, lacks } = membershipOf(step)
  const lacking = lacks(wants.needs)
  const folder = await judgeFolder(wants).catch((error: unknown) => ({
    problem: `The folder ${wants.folder ?? ''} cannot be used (${messageOf(error)}).`,
  }))
  return {
    host,
    store,
    missing: (wants.paths ?? []).filter((path) => !existsSync(path)).length,
    ...folder,
    ...(lacking.length > 0 && { problem: `It lacks ${lacking.join(', ')}. Give its worker --agent MODULE.` }),
  }
}

export async function surveyHosts(wants: Wants, step: Step): Promise<{ offer: Offer; others: string[] }> {
  return { offer: await offerHost(wants, step), others: await membershipOf(step).others() }
}
