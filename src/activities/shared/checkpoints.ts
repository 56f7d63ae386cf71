import { openShadow, type Shadow } from '../../adapters/checkpoints/index.js'
import type { Step } from '../step/context.js'

/** Opens it in the run's name, or `prune` could take checkpoints that the run still needs. */
export const shadowFor = (root: string, { env, uid }: Step): Promise<Shadow> => openShadow(root, env, uid)
