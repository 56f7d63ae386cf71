/** The background processes of this process, and who owns them. */
import { dirname } from 'node:path'
import type { StopCause } from '../../../domain/agent/processes.js'
import type { WorkspaceRef } from '../../../domain/run/input.js'
import type { ShellRequest } from '../request.js'
import type { BackgroundProcess } from './process.js'

export interface AgentRef {
  uid: string
  agent: string
  workspace: WorkspaceRef
}

/** One that has ended stays while its workspace is held, or else until its record is stored. */
export const processes = new Set<BackgroundProcess>()

/** For each held workspace, the number of holders, and what to close with the last. */
export const holds = new Map<string, { count: number; closers: Set<() => Promise<void>> }>()

/** By workspace: called once its last running process has ended. */
export const idleListeners = new Map<string, () => Promise<void>>()

export const heldOwner = (root: string): string => `held:${root}`
export const agentOwner = (uid: string, agent: string): string => `${uid}/${agent}`

/** A plain run's own agent: neither a sub-agent nor a project's session. */
export const isTopLevel = ({ agent, workspace }: Omit<AgentRef, 'uid'>): boolean =>
  !agent.includes('/') && !workspace.copy

/** Whose processes and loopback an agent's commands share. */
export const ownerOf = (ref: AgentRef): string =>
  isTopLevel(ref) && holds.has(ref.workspace.root)
    ? heldOwner(ref.workspace.root)
    : agentOwner(ref.uid, ref.agent)

export const ownedBy = (owner: string): BackgroundProcess[] =>
  [...processes].filter((each) => each.owner === owner)

export const runningIn = (root: string): BackgroundProcess[] =>
  [...processes].filter((each) => each.root === root && each.isRunning)

export async function stopAll(chosen: BackgroundProcess[], cause: StopCause): Promise<void> {
  await Promise.all(chosen.map((each) => each.stop(cause)))
}

/** Ends the processes of a run that has closed, other than held ones. */
export const stopProcessesOfRun = (uid: string): Promise<void> =>
  stopAll(
    [...processes].filter(({ owner }) => owner.startsWith(agentOwner(uid, ''))),
    'agent',
  )

/** The folders of an owner's logs. An earlier run may have started some of its processes. */
export const logFolders = (owner = ''): string[] => ownedBy(owner).map(({ log }) => dirname(log.path))

/** What a command must be able to reach of the processes in its workspace, or must not. A check has no owner. */
export async function reachOf(
  root: string,
  owner: string | undefined,
): Promise<Pick<ShellRequest, 'ownPorts' | 'hiddenSockets'>> {
  const socketsOf = (chosen: BackgroundProcess[]) => Promise.all(chosen.map((each) => each.listening()))
  return owner === undefined
    ? { hiddenSockets: (await socketsOf(runningIn(root))).flatMap(({ paths }) => paths) }
    : { ownPorts: async () => (await socketsOf(ownedBy(owner))).flatMap(({ ports }) => ports) }
}
