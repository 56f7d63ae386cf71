/** The copies of logins in an agent's home: they stay in step with the user's, and go when the agent ends. */
import { realpath, stat } from 'node:fs/promises'
import { basename, dirname, join } from 'node:path'
import pLimit from 'p-limit'
import { parseJson } from '../../domain/json.js'
import { shellWord } from '../../domain/text.js'
import { writeRealFile } from '../fs/atomic.js'
import { readRealFile } from '../fs/real-path.js'
import { objectAt, pick, type Json, type LoginFile } from './preset.js'

const SYNC_MS = 250

/** Only these pass from the agent to the user's file. Other fields could name a server or a command. */
const TOKEN_FIELDS = ['refresh', 'access', 'expires']

/** A script that removes the copies. The supervisor runs it, so they go even if this process is killed. */
export const removeLogins = (home: string, logins: LoginFile[]): string[] =>
  logins.map(({ path }) => {
    const folder = shellWord(join(home, dirname(path)))
    // Through a link, it could remove the user's own login.
    return `(cd -P ${folder} && [[ $PWD == ${folder} ]] && command -p rm -f ${shellWord(basename(path))})`
  })

/** Makes a function that passes a refreshed token from either file to the other. A refresh token may work only once. */
function syncOf(copy: string, content: string, { file, key }: { file: string; key: string }) {
  const tokensIn = (json: Json) => pick(objectAt(json, key), TOKEN_FIELDS)
  let last = JSON.stringify(tokensIn(objectAt(parseJson(content))))
  const read = async (path: string) => {
    const json = objectAt(parseJson((await readRealFile(path)).toString()))
    const tokens = tokensIn(json)
    const isValid = [tokens.refresh, tokens.access].every((token) => typeof token === 'string')
    return { path, json, tokens, isValid, isChanged: JSON.stringify(tokens) !== last }
  }
  return async () => {
    const [users, agents] = await Promise.all([realpath(file).then(read), read(copy)])
    const [from, to] = users.isChanged ? [users, agents] : [agents, users]
    if (!users.isValid || !agents.isValid || !from.isChanged) return
    const changed = { ...to.json, [key]: { ...objectAt(to.json, key), ...from.tokens } }
    await writeRealFile(to.path, JSON.stringify(changed, null, 2), await stat(to.path))
    last = JSON.stringify(from.tokens)
  }
}

/** Returns a function that syncs a last time, and stops. */
export function syncLogins(home: string, logins: LoginFile[]): () => Promise<unknown> {
  const syncs = logins.flatMap(({ path, content, original }) =>
    original ? syncOf(join(home, path), content, original) : [],
  )
  const oneAtATime = pLimit(1)
  // A file may be missing or half written. The next round tries again.
  const syncAll = () => oneAtATime(() => Promise.allSettled(syncs.map((sync) => sync())))
  const timer = syncs.length > 0 ? setInterval(() => void syncAll(), SYNC_MS).unref() : undefined
  return () => {
    clearInterval(timer)
    return syncAll()
  }
}
