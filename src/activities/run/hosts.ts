/** Read-only activities that tell a run whether this host can take it. */
import { constants, existsSync } from 'node:fs'
import { access, stat } from 'node:fs/promises'
import { hostname } from 'node:os'
import { isAbsolute } from 'node:path'
import { nearestExisting } from '../../adapters/fs/paths.js'
import { hashOf } from '../../adapters/hash.js'
import { inspectFolder } from '../../adapters/research/folder.js'
import { commands } from '../../domain/commands.js'
import { messageOf, WaggleError } from '../../domain/errors.js'
import type { Offer, HostRequirements } from '../../domain/run/hosts.js'
import type { Membership, Step } from '../step/context.js'

function membershipOf({ membership }: Step): Membership {
  if (!membership)
    throw new WaggleError('This worker serves no shared queue. Start one that does.', {
      code: 'setup',
      next: commands.worker('QUEUE'),
    })
  return membership
}

async function checkFolder({
  folder,
  makes,
  runId,
}: HostRequirements): Promise<Pick<Offer, 'problem' | 'folderId'>> {
  if (folder === undefined) return {}
  if (!isAbsolute(folder))
    return { problem: `The workspace ${folder} is a relative path. Give an absolute one.` }
  if (makes) {
    await access(nearestExisting(folder), constants.W_OK)
    const content = await inspectFolder(folder)
    if (content.kind === 'empty') return {}
    if (makes === 'again' && (content.kind !== 'research' || content.sessionId !== runId))
      return { problem: `${folder} holds files that are not this run's.` }
  }
  const stats = existsSync(folder) ? await stat(folder) : undefined
  return stats?.isDirectory()
    ? { folderId: hashOf(`${hostname()} ${stats.dev} ${stats.ino}`, 12) }
    : { problem: `The workspace ${folder} is not a folder.` }
}

function whyBeyond({ folder, makes, paths, sources }: HostRequirements, { ceiling, settings }: Step) {
  return ceiling?.whyNot({
    ...settings,
    grantedHosts: undefined,
    paths: makes ? { out: folder } : { workspace: folder },
    sources: { ...sources, paths },
  })
}

export async function offerHost(requirements: HostRequirements, step: Step): Promise<Offer> {
  const { host, store, lacks } = membershipOf(step)
  const beyond = await whyBeyond(requirements, step)
  // Before any look at the disk, so that the offer tells nothing of what lies outside the roots.
  if (beyond !== undefined) return { host, store, missing: 0, problem: beyond }
  const lacking = lacks(requirements.needs)
  const folder = await checkFolder(requirements).catch((error: unknown) => ({
    problem: `The folder ${requirements.folder ?? ''} cannot be used (${messageOf(error)}).`,
  }))
  return {
    host,
    store,
    missing: (requirements.paths ?? []).filter((path) => !existsSync(path)).length,
    ...folder,
    ...(lacking.length > 0 && { problem: `It lacks ${lacking.join(', ')}. Give its worker --agent MODULE.` }),
  }
}

export async function surveyHosts(
  requirements: HostRequirements,
  step: Step,
): Promise<{ offer: Offer; others: string[] }> {
  return { offer: await offerHost(requirements, step), others: await membershipOf(step).others() }
}
