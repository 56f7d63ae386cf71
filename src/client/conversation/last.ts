import { openStore } from '../../adapters/store/store.js'
import type { Env } from '../../adapters/secrets.js'
import { lastTurnIn, type LastTurn } from '../../adapters/store/turns.js'
import { findWorkspace } from '../../adapters/workspace/folders.js'

/** The last turn of the folder's latest conversation. It needs no server, so a prompt can offer it at once. */
export const lastConversation = (workspace: string, env: Env): Promise<LastTurn | undefined> =>
  lastTurnIn(openStore(env), findWorkspace(workspace, env).root)
    .read()
    // It is only an offer, so a damaged record must not keep a conversation from opening.
    .catch(() => undefined)
