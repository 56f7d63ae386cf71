import { openShadow, type Shadow } from '../../adapters/checkpoints/index.js'
import type { Step } from '../step/context.js'

/** Opens the checkpoint repository and registers the run as its user, so that `prune` keeps the run's checkpoints. */
export const shadowFor = (root: string, { env, uid }: Step): Promise<Shadow> => openShadow(root, env, uid)
