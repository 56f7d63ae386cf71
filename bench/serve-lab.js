// `waggle serve` in a process of its own, with its API and a browser.
import { execFileSync, spawn } from 'node:child_process'
import { once } from 'node:events'
import { setTimeout as sleep } from 'node:timers/promises'
import { chromium } from 'playwright-core'
import { elapsed, median, repeat } from './figures.js'
import { MAIN } from './lab.js'

/** From opening the address in a browser with nothing stored, until `locate(page)` is visible. The median of five. */
async function msToOpen({ url, token }, path, locate) {
  const executablePath = execFileSync('which', ['chromium'], { encoding: 'utf8' }).trim()
  const browser = await chromium.launch({ executablePath, args: ['--disable-gpu', '--disable-quic'] })
  const origins = [{ origin: url, localStorage: [{ name: 'waggle.token', value: token }] }]
  async function open() {
    const page = await browser.newPage({ storageState: { cookies: [], origins } })
    await page.goto('about:blank')
    const ms = await elapsed(() => page.goto(`${url}/#${path}`).then(() => locate(page).first().waitFor()))
    await page.close()
    // The server may still be at work on what the page had asked for next.
    await sleep(3000)
    return ms
  }
  return median(await repeat(5, open).finally(() => browser.close()))
}

export async function withServe(root, env, work) {
  const words = [MAIN, 'serve', '--port', '0', '--root', root, '--json']
  const child = spawn(process.execPath, words, { env, stdio: ['ignore', 'pipe', 'inherit'] })
  const exited = once(child, 'exit')
  const address = JSON.parse((await once(child.stdout, 'data'))[0])

  async function api(path, body) {
    const response = await fetch(`${address.url}/api${path}?toolCalls=false`, {
      headers: { authorization: `Bearer ${address.token}` },
      ...(body && { method: 'POST', body: JSON.stringify(body) }),
    })
    if (!response.ok) throw new Error(await response.text())
    return response.json()
  }

  /** Gives the run once it waits or has ended. */
  async function run(input) {
    let result = await api('/runs', input)
    while (result.status === 'running') result = await sleep(500).then(() => api(`/runs/${result.runId}`))
    return result
  }
  try {
    return await work({ pid: child.pid, api, run, msToOpen: (...what) => msToOpen(address, ...what) })
  } finally {
    child.kill()
    await exited
  }
}
