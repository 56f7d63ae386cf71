/**
 * The record of each change that a session or an isolated run lands. It is written before the first file changes, and stays open
 * until all that follows from the landing is done. It belongs to the workspace, so any later run can finish it.
 */
import { existsSync } from 'node:fs'
import { rm } from 'node:fs/promises'
import { join } from 'node:path'
import { z } from 'zod'
import { checkResultSchema } from '../../domain/checks/result.js'
import { withEditsAsFiles } from '../../domain/checks/unlanded.js'
import { listIfPresent } from '../fs/atomic.js'
import { hashOf } from '../hash.js'
import {
  keepOverlay,
  overlaySchema,
  releasedPackageList,
  setInEffect,
  type Overlay,
} from './copies/overlays.js'
import { recordFile } from './records.js'
import { LANDING_LOCK, landingsOf, type Repository } from './repository.js'

const landingSchema = z.object({
  id: z.string(),
  /** The session, its run, and the step of that run at which it lands. */
  key: z.string(),
  uid: z.string(),
  head: z.string().optional(),
  /** Set for an isolated run, whose `key` names only its copy: the path of its agent. */
  agent: z.string().optional(),
  at: z.number(),
  /** The change that was checked. */
  from: z.string(),
  to: z.string(),
  /** The workspace on either side of the landing. It differs from those if the user edited it during the check. */
  before: z.string(),
  after: z.string(),
  /** The snapshot of the session's folder. */
  own: z.string(),
  overlay: overlaySchema.optional(),
  /** A hash of the brief. */
  brief: z.string(),
  reply: z.string(),
  check: checkResultSchema.optional(),
  /** For an isolated run, which may have several checks: the commands that pass. */
  passing: z.array(z.string()).optional(),
  /** Set if its checks ran with the sandbox off. */
  unsandboxed: z.boolean().optional(),
  verified: z.boolean(),
  remarks: z.array(z.string()),
  /** Set if the session was completed already, and this mends a check that it broke. */
  isRepair: z.boolean().optional(),
  commit: z.object({ message: z.string(), ref: z.string().optional() }).optional(),
  /** Set once only the commit is left to do. */
  isCompleted: z.boolean().optional(),
  /** Set once the change is known to be out of the folder, or is to be done again. */
  isUndone: z.boolean().optional(),
})
export type Landing = z.infer<typeof landingSchema>

const passSchema = z.object({ command: z.string(), at: z.number(), unsandboxed: z.boolean().optional() })

export class Landings {
  private readonly folder: string

  constructor(private readonly repository: Repository) {
    this.folder = landingsOf(repository)
  }

  /** Runs `work` while nothing else lands or is settled. */
  exclusively<Result>(work: () => Promise<Result>): Promise<Result> {
    return this.repository.locked(LANDING_LOCK, work)
  }

  /** The record of one landing, while it is open and once it is closed. */
  files({ id, key }: Pick<Landing, 'id' | 'key'>) {
    const openPath = join(this.folder, 'open', `${id}.json`)
    return {
      open: { ...recordFile(openPath, landingSchema), remove: () => rm(openPath, { force: true }) },
      closed: recordFile(join(this.folder, 'closed', hashOf(key), `${id}.json`), landingSchema),
    }
  }

  open(): Promise<Landing[]> {
    return this.readIn(['open'], landingSchema)
  }

  /** The closed landings of these sessions, or of all. Oldest first. */
  async closed(keys?: string[]): Promise<Landing[]> {
    const wanted = keys && new Set(keys.map((key) => hashOf(key)))
    const names = (await listIfPresent(join(this.folder, 'closed'))).filter(
      (name) => wanted?.has(name) ?? true,
    )
    return this.readIn(
      names.map((name) => join('closed', name)),
      landingSchema,
    )
  }

  /** The landings, open or closed, that began at or after this time. */
  async since(time: number): Promise<Landing[]> {
    return [...(await this.open()), ...(await this.closed())].filter(({ at }) => at >= time)
  }

  /** Records the checks for which a run or a session is called verified. Isolated runs under way must not break them. */
  async notePassing(commands: string[], unsandboxed: boolean | undefined): Promise<void> {
    for (const command of commands) {
      const file = recordFile(join(this.folder, 'passing', `${hashOf(command)}.json`), passSchema)
      await file.write({ command, at: Date.now(), unsandboxed })
    }
  }

  async passingSince(time: number): Promise<z.infer<typeof passSchema>[]> {
    const passes = await this.readIn(['passing'], passSchema)
    return passes.filter(({ at }) => at >= time)
  }

  /** Copies a session's overlay out of its folder. `files` are those that land. */
  keep(id: string, overlay: Overlay, files: string[]): Promise<Overlay> {
    const hasNewPackage = overlay.packages.some((path) => !existsSync(join(this.repository.root, path)))
    return keepOverlay(this.repository, id, {
      ...overlay,
      ...withEditsAsFiles(overlay, hasNewPackage, files),
    })
  }

  /** Gives later sessions the landing's overlay, or no longer does. */
  async share({ overlay }: Landing, isShared: boolean): Promise<void> {
    if (overlay) await setInEffect(overlay, isShared)
  }

  /** Stops sharing the packages that release 0.1.0 kept, which cannot be told apart by session. */
  forgetReleasedPackages(): Promise<void> {
    return rm(releasedPackageList(this.repository), { force: true })
  }

  private async readIn<Found extends { at: number }>(
    folders: string[],
    schema: z.ZodType<Found>,
  ): Promise<Found[]> {
    const records: Found[] = []
    for (const folder of folders.map((name) => join(this.folder, name))) {
      for (const name of (await listIfPresent(folder)).filter((each) => each.endsWith('.json'))) {
        const record = await recordFile(join(folder, name), schema).read()
        if (record) records.push(record)
      }
    }
    return records.sort((a, b) => a.at - b.at)
  }
}
